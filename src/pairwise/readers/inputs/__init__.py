"""From rows to records: tasks, outputs, anchors, labels and comparisons."""
