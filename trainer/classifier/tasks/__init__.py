"""The kinds of question that a classifier answers. A task owns the targets, the loss and the decision."""
