"""From verdicts to a batch's status, figures and rankings."""
