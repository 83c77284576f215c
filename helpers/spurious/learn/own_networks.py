"""Split a user's network into the part that makes the embedding, and its last layer."""

import inspect

import torch
from torch import Tensor, nn

from spurious import own_code, parsing


class OwnBody(nn.Module):
    """The user's layers. They keep PyTorch's usual memory layout, which ``view`` relies on."""

    def __init__(self, layers: nn.Module) -> None:
        super().__init__()
        self.layers = layers

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x.contiguous()).flatten(1)


def own_network(name: str, shape: tuple[int, ...], classes: int) -> tuple[OwnBody, nn.Linear]:
    """A network that ends in a linear layer of logits gives that layer. Any other gets one."""
    network = _create(name, shape, classes)
    name = own_code.short_name(name)
    output, last = _try_out(network, shape)
    if not isinstance(output, Tensor) or output.ndim < 2:
        raise ValueError(f"{name} must return one tensor, with a row of logits for each input")
    if output.shape[1:] != (classes,):
        return OwnBody(network), nn.Linear(output[0].numel(), classes)
    if last is None:
        raise ValueError(
            f"{name} gives a number for each class, but not straight from an nn.Linear. "
            "Return that layer's logits, with no softmax, or else return an embedding"
        )
    classifier = network.get_submodule(last)
    assert isinstance(classifier, nn.Linear)
    if classifier is network:
        return OwnBody(nn.Identity()), classifier
    network.set_submodule(last, nn.Identity())
    return OwnBody(network), classifier


def _create(name: str, shape: tuple[int, ...], classes: int) -> nn.Module:
    members, class_name = own_code.read(name).members(), name.rpartition(":")[2]
    known = [key for key, member in members.items() if inspect.isclass(member)]
    parsing.check_names("class", [class_name], known)
    if not issubclass(cls := members[class_name], nn.Module):
        raise ValueError(f"{class_name} must be a subclass of torch.nn.Module")
    offered = {"shape": shape, "in_channels": shape[0], "classes": classes, "num_classes": classes}
    signature = inspect.signature(cls)
    given = {key: value for key, value in offered.items() if key in signature.parameters}
    try:
        signature.bind(**given)
    except TypeError as error:
        raise ValueError(
            f"{class_name} is {error}. Only {', '.join(offered)} are filled in; "
            "give the others a default"
        ) from None
    return cls(**given)


@torch.no_grad()
def _try_out(network: nn.Module, shape: tuple[int, ...]) -> tuple[object, str | None]:
    """The output for two blank inputs, and the name of any linear layer that made it."""
    names = {layer: name for name, layer in network.named_modules() if isinstance(layer, nn.Linear)}
    made: list[tuple[nn.Linear, Tensor, Tensor]] = []

    def note(layer: nn.Linear, inputs: object, output: Tensor) -> None:
        made.append((layer, output, output.clone()))  # a later step may change it in place

    hooks = [layer.register_forward_hook(note) for layer in names]
    output = network.eval()(torch.zeros(2, *shape))
    network.train()
    for hook in hooks:
        hook.remove()
    for layer, tensor, values in made:
        if tensor is output and torch.equal(tensor, values):
            return output, names[layer]
    return output, None
