"""Group-DRO without attributes, after plain training."""

from spurious.learn.methods.group_dro import GroupDRO


class ErmGroupDRO(GroupDRO):
    """Each class has two groups: the rows that the reference gets right, and the others."""

    reference = "erm"
