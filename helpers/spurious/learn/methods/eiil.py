"""EIIL, of Creager, Jacobsen and Zemel (2021): IRM on environments inferred from a reference."""

from spurious.learn.methods.irm import IRM


class EIIL(IRM):
    """With its authors' reference, plain training."""

    reference = "erm"


class VaeEIIL(IRM):
    """With Li et al.'s reference."""

    reference = "vae"


class OracleEIIL(IRM):
    """With a reference that knows the attribute."""

    reference = "oracle"
