"""The cache: its locks, and what it deletes."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from mt.files.cache import UNUSED_SECONDS, cached_folder


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("MT_CACHE_DIR", str(tmp_path))
    return tmp_path / "prepared"


def use(key):
    return cached_folder("test", key, lambda folder: (folder / "data").write_text(key))


def make_old(*paths):
    long_ago = time.time() - 2 * UNUSED_SECONDS
    for path in paths:
        os.utime(path, (long_ago, long_ago))


def test_no_lock_file_is_left_after_building_or_reusing_a_folder(root):
    for _ in range(2):
        folder = use("a")
        assert list(root.iterdir()) == [folder]


def test_old_folders_and_old_lock_files_are_deleted(root):
    old, recent = use("old"), use("recent")
    locks = [old.with_suffix(".lock"), recent.with_suffix(".lock"), root / "test-killed.lock"]
    for lock in locks:
        lock.touch()
    make_old(old, *locks)
    new = use("new")
    assert set(root.iterdir()) == {recent, new}


def test_an_old_folder_stays_while_another_process_has_its_lock(root):
    old = use("old")
    lock = old.with_suffix(".lock")
    with FileLock(lock):
        make_old(old, lock)
        new = use("new")
        assert set(root.iterdir()) == {old, lock, new}


def test_a_folder_is_built_once_however_many_ask_for_it_together(root):
    """Each thread opens the lock file for itself, as a process would."""
    builds = []
    together = threading.Barrier(4)

    def build(folder):
        builds.append(folder)
        time.sleep(0.1)  # so that the others have to wait

    def ask(_):
        together.wait()
        return cached_folder("test", "shared", build)

    with ThreadPoolExecutor(together.parties) as pool:
        folders = set(pool.map(ask, range(together.parties)))
    assert len(builds) == 1
    assert set(root.iterdir()) == folders


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot delete an open file")
def test_filelock_does_not_accept_a_lock_file_that_was_deleted_after_it_opened_it(tmp_path, monkeypatch):
    """The cache relies on this. Otherwise two processes could each lock a different file of the same name."""
    import fcntl

    lock, flock, calls = tmp_path / "a.lock", fcntl.flock, []

    def delete_before_the_first_attempt(*arguments):
        if not calls:
            lock.unlink()
        calls.append(arguments)
        flock(*arguments)

    monkeypatch.setattr(fcntl, "flock", delete_before_the_first_attempt)
    with FileLock(lock), pytest.raises(TimeoutError):
        FileLock(lock, blocking=False).acquire()
