"""Group-DRO without attributes, after Li et al.'s VAE."""

from spurious.learn.methods.group_dro import GroupDRO


class VaeGroupDRO(GroupDRO):
    """Each class has two groups: the rows that the reference gets right, and the others."""

    reference = "vae"
