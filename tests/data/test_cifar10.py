import pickle
from pathlib import Path

import numpy as np
import pytest

from spurious.data import DataError, load
from spurious.data.sources import cifar10
from support import trees


@pytest.mark.parametrize(
    ("kind", "packing"),
    [
        ("python", None),
        ("python", "gztar"),
        ("repickled", "zip"),
        ("binary", None),
        ("binary", "bztar"),
        ("npz", None),
    ],
)
def test_every_layout_gives_the_same_images_in_the_same_order(data_folder, kind, packing):
    trees.cifar(data_folder / "cifar-10-batches", kind)
    if packing:
        trees.pack(data_folder / "cifar-10-batches", "cifar-10", packing)
    x, label = trees.cifar_arrays()
    images = cifar10.read()
    for rows, found in ((range(300), images[:2]), (range(300, 360), images[2:])):
        expected = sorted((label[i], x[i].tobytes()) for i in rows if label[i] < 2)
        assert [(y, image.tobytes()) for image, y in zip(*found, strict=True)] == expected


@pytest.mark.filterwarnings("ignore")
def test_our_python_2_fixture_is_a_real_pickle():
    data = np.arange(2 * 3072).astype(np.uint8).reshape(2, -1)
    batch = pickle.loads(trees.python_2_pickle(data, [3, 1]), encoding="latin1")
    assert batch["labels"] == [3, 1]
    assert np.array_equal(batch["data"], data)


def test_a_pickle_is_never_run(data_folder, tmp_path):
    class LeavesAMark:
        def __reduce__(self):
            return Path.touch, (tmp_path / "mark",)

    trees.cifar(data_folder, "python")
    (data_folder / "data_batch_3").write_bytes(pickle.dumps(LeavesAMark()))
    with pytest.raises(DataError, match="damaged"):
        load("cifar-concat")
    assert not (tmp_path / "mark").exists()


def test_a_missing_batch_or_array_is_named(data_folder):
    np.savez(data_folder / "cifar.npz", x=np.zeros(3))
    assert "must hold train_images" in cifar10.CIFAR10.status()[1]
    (data_folder / "cifar.npz").unlink()
    trees.cifar(data_folder, "binary")
    (data_folder / "test_batch.bin").unlink()
    assert "lacks test_batch" in cifar10.CIFAR10.status()[1]


def test_other_images_in_cifars_format_get_a_warning(data_folder):
    trees.cifar(data_folder, "npz")
    with pytest.warns(UserWarning, match="pictures.npz is used as CIFAR-10"):
        load("cifar-concat")
