"""The files in which apps keep their texts by key: Android's XML, Apple's .strings and JSON."""
