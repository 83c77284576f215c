"""DFR, of Kirichenko, Izmailov and Wilson (2023): deep feature reweighting."""

from spurious.learn.methods.erm import ERM
from spurious.learn.stages import After, Final
from spurious.learn.stages.last_layer import balanced_last_layer


class DFR(ERM):
    """Plain training, and then a new last layer, fitted to equal groups of validation rows."""

    fits_validation = True
    strength: float | None = None

    def last_stage(self, stage: After) -> Final:
        rows = stage.validation
        assert rows is not None
        layer = balanced_last_layer(
            rows.embedding, rows.label, rows.group, stage.train.embedding, stage.seed
        )
        self.strength = layer.strength
        return Final(stage.with_last_layer(layer.weight, layer.bias), validation=layer.crossed)

    def diagnostics(self) -> dict[str, float | list[float]]:
        return {} if self.strength is None else {"C": self.strength}
