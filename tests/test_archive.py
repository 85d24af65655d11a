import errno
import io
import json
import os
import zipfile

import numpy as np
import pytest
from reference.awkward import awkward_texts

import mcx
from mcx import _archive


@pytest.fixture
def saved(tmp_path):
    mcx.Vectorizer().fit(["a quiet fan", "a noisy fan"]).save(tmp_path / "model.mcx")
    return tmp_path / "model.mcx"


def rewrite(path, changes):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    path.write_bytes(_archive._pack(members | changes, zipfile.ZIP_DEFLATED))


def manifest(**fields):
    return {"manifest.json": json.dumps({"format": "mcx", "version": 1} | fields).encode()}


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


@pytest.mark.parametrize("seed", range(5))
def test_any_vocabulary_survives_and_equal_models_are_equal_files(seed, tmp_path):
    texts = awkward_texts(seed)
    model = mcx.Vectorizer((1, 1 + seed % 3), token_kinds=("word", "punctuation", "emoji")).fit(texts)
    model.save(tmp_path / "first")
    loaded = mcx.load(tmp_path / "first")
    loaded.save(tmp_path / "second")
    assert loaded.get_params() == model.get_params()
    assert (loaded.transform(texts) != model.transform(texts)).nnz == 0
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_every_truncation_is_refused(saved):
    whole = saved.read_bytes()
    for length in range(len(whole)):
        saved.write_bytes(whole[:length])
        with pytest.raises(mcx.ModelFileError, match="cannot load"):
            mcx.load(saved)


def test_an_altered_byte_is_refused_or_harmless(saved):
    whole, expected, refused = saved.read_bytes(), mcx.load(saved).vocabulary_, 0
    for place in range(len(whole)):
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert mcx.load(saved).vocabulary_ == expected
        except mcx.ModelFileError:
            refused += 1
    assert refused > len(whole) / 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (manifest(version=3), "format version 3, newer than 2; upgrade mcx"),
        (manifest(model={"model": ["os.system", {"dict": {}}]}), "unknown model class"),
        (manifest(model=json.loads("[" * 40 + "]" * 40)), "nested more than 32"),
        ({"manifest.json": b"[" * 100_000}, "damaged"),
        ({"0.npy": npy(np.array([[9, 9]], dtype=np.int32))}, "grams is out of range"),
        ({"0.npy": npy(np.array([object()]))}, "not as it claims"),
        (
            {
                "0.npy": npy(np.zeros((1, 2), np.int32)).replace(
                    b"(1, 2), }" + b" " * 11, b"(999999999999, 2), }"
                )
            },
            "claims",
        ),
    ],
)
def test_crafted_files_are_refused(saved, changes, message):
    rewrite(saved, changes)
    with pytest.raises(mcx.ModelFileError, match=message):
        mcx.load(saved)


def test_a_bomb_is_refused_but_a_compressible_model_is_not(saved, monkeypatch):
    monkeypatch.setattr(_archive, "FREE_UNPACKED_BYTES", 1000)
    rewrite(saved, {"0.npy": bytes(1_000_000)})
    with pytest.raises(mcx.ModelFileError, match="would unpack to 1,000,"):
        mcx.load(saved)
    mcx.Vectorizer().fit(["a" * 1_000_000]).save(saved)
    assert len(mcx.load(saved).vocabulary_) == 1


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file(saved, monkeypatch, fault):
    before = saved.read_bytes()

    def fail(descriptor):
        raise fault

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(fault)):
        mcx.Vectorizer().fit(["other words"]).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
