"""From a corpus to a model folder. A training passes through these modules, in this order:

    train.py         turns the arguments of `mt train` into settings
    trainer.py       runs everything below, from start to finish. Start reading here.

Before the first step:

    run/folder.py    locks the output folder, and checks whether it contains a run to resume
    fine_tuning.py   loads the model of --init-from or --teacher, if there is one
    data.py          reads and cleans the corpus, learns the tokenizer and encodes the pairs
    setup.py         creates a new run: it measures the corpus, asks for a plan and writes the first files
    vocabulary.py    adds the language tokens, markers and letters that the run needs
    plan/            chooses each setting that the user did not give
    adapting.py      prepares a pretrained parent, of which only some weights are trained

`loop.py` then repeats this until the budget is spent:

    synthetic.py     adds pairs that a model writes, by back-translation or with a teacher
    mixture.py       decides how often an epoch contains each pair
    styles.py        finds the pairs that are like the validation text, which the last part of a run prefers
    batches/         shuffles and augments the pairs, and packs them into batches
    schedule.py      gives the learning rate
    step.py          runs a batch forward and backward, with the loss of `loss.py`
    update/          changes the weights, and keeps their moving average
    validation.py    scores that average from time to time, and the best weights are saved
    run/             writes the checkpoints and the metrics

After the last step:

    tuning.py        chooses the decoding settings, and scores the test set
    run/             writes the model card, and marks the run as finished
    summary.py       prints the result, as it printed the plan and each validation
    advice.py        warns of a weak model, and says what may help

`distributed.py` connects the processes of `torchrun`, and `compiling.py` compiles the step in the background.
"""
