"""What a button says for a name that is written for the command line."""

import re

_READABLE = {
    "mnist-3v5": "MNIST 3 or 5",
    "mnist-5v8": "MNIST 5 or 8",
    "fashion-0v1": "Tops or trousers",
    "cifar-concat": "CIFAR-concat",
    "cifar-watermark": "CIFAR-watermark",
    "colored-mnist-1": "Colored MNIST I",
    "colored-mnist-2": "Colored MNIST II",
    "erm": "ERM",
    "irm": "IRM",
    "eiil": "EIIL",
    "jtt": "JTT",
    "dfr": "DFR",
    "group-dro": "Group-DRO",
    "group-dro-memoryless": "Group-DRO, memoryless",
    "learning-curve": "learning curve",
    "worst_group_accuracy": "worst-group accuracy",
}
# Words joined by underscores, which a symbol with a subscript such as m_inv is not.
_IDENTIFIER = re.compile(r"[a-z]{2,}(_[a-z]+)+")


def readable(name: str) -> str:
    if name in _READABLE:
        return _READABLE[name]
    return name.replace("_", " ") if _IDENTIFIER.fullmatch(name) else name
