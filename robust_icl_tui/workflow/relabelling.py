from robust_icl_tui.workflow.tasks import describe_uses, merge_labels, relabel, remove_label

__all__ = ["describe_uses", "merge_labels", "relabel", "remove_label"]
