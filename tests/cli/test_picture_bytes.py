"""Pictures give the bytes that Pillow gives."""

import io
import struct
import zlib

import numpy as np
import pytest
from conftest import ratoon, ratoon_json, refusal
from PIL import Image, ImageOps, PngImagePlugin
from tables import predict

SIDE = 11
RANDOM = np.random.default_rng(0)
PHOTO = Image.fromarray(RANDOM.integers(0, 256, (SIDE, SIDE, 3), np.uint8))
# By PNG colour type.
CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
DEPTHS = {0: [1, 2, 4, 8, 16], 2: [8, 16], 3: [1, 2, 4, 8], 4: [8, 16], 6: [8, 16]}
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
ADAM7 += [(1, 0, 2, 1)]


def chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def png(samples, kind, depth, interlaced=False, before=b"", after=b""):
    """Pillow cannot write most of these."""

    def packed(row):
        bits = row.reshape(-1, 1) >> np.arange(depth)[::-1] & 1
        return b"\0" + np.packbits(bits.astype(np.uint8)).tobytes()

    passes = ADAM7 if interlaced else [(0, 0, 1, 1)]
    rows = [packed(row) for y, x, down, across in passes for row in samples[y::down, x::across]]
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", SIDE, SIDE, depth, kind, 0, 0, interlaced))
    pixels = chunk(b"IDAT", zlib.compress(b"".join(rows)))
    return b"\x89PNG\r\n\x1a\n" + header + before + pixels + after + chunk(b"IEND", b"")


def saved(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def by_pillow(file, mode):
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    if image.mode == "I;16":  # `convert` would clip it, unlike 16 bits of colour.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image, white = image.convert("RGBA"), Image.new("RGB", image.size, "white")
    white.paste(image, mask=image)
    return np.asarray(white.convert(mode))


@pytest.fixture(scope="module", params=["RGB", "L"])
def assert_like_pillow(request, tmp_path_factory):
    """Compares the answers of a model that every bit of a picture moves."""
    folder, mode = tmp_path_factory.mktemp("pictures"), request.param
    examples = RANDOM.integers(0, 256, (40, *np.shape(PHOTO.convert(mode))), np.uint8)
    np.save(folder / "images.npy", examples)
    np.save(folder / "labels.npy", RANDOM.normal(size=40))
    network = ["--regress", "--kind", "network", "--activation", "tanh", "--generations", 3]
    ratoon("train", folder / "images.npy", "-o", folder / "m", *network)

    def answers(arrays):
        np.save(folder / "x.npy", arrays)
        return [row[0] for row in predict(folder / "m", folder / "x.npy")[1:]]

    nudged = examples[:1] ^ np.eye(8, examples[0].size, dtype=np.uint8).reshape(examples[:8].shape)
    assert len(set(answers(nudged))) > 4

    def check(files):
        pictures = tmp_path_factory.mktemp("files")
        for name, file in files.items():
            (pictures / name).write_bytes(file)
        got = {name: answer for answer, name in predict(folder / "m", pictures)[1:]}
        wanted = answers([by_pillow(files[name], mode) for name in got])
        assert got == dict(zip(got, wanted, strict=True)) and len(got) == len(files)

    return check


def test_every_kind_of_png(assert_like_pillow):
    files = {}
    for kind, depths in DEPTHS.items():
        for depth in depths:
            samples = RANDOM.integers(0, 2**depth, (SIDE, SIDE, CHANNELS[kind]))
            palette = chunk(b"PLTE", RANDOM.bytes(3 << depth)) if kind == 3 else b""
            extras = {"plain": palette, "gamma": chunk(b"gAMA", struct.pack(">I", 10**5)) + palette}
            extras["profile"] = chunk(b"iCCP", b"odd\0\0" + zlib.compress(b"none")) + palette
            if kind == 3:
                extras["clear"] = palette + chunk(b"tRNS", RANDOM.bytes(1 << depth))
            elif kind in (0, 2) and depth == 8:
                extras["clear"] = chunk(b"tRNS", samples[0, 0].astype(">u2").tobytes())
            for name, extra in extras.items():
                for interlaced in (False, True):
                    file = png(samples, kind, depth, interlaced, extra)
                    files[f"{kind}-{depth}-{name}-{interlaced}.png"] = file
    files["unended.png"] = saved(PHOTO, "png")[:-12]
    assert_like_pillow(files)


def test_every_way_to_turn_a_picture(assert_like_pillow):
    files, samples = {}, np.asarray(PHOTO)
    for code in range(1, 9):
        exif = Image.Exif()
        exif[274] = code
        block, xmp = exif.tobytes(), f'<rdf:Description tiff:Orientation="{code}"/>'
        magick, adobe = PngImagePlugin.PngInfo(), PngImagePlugin.PngInfo()
        magick.add_text("Raw profile type exif", f"\nexif\n{len(block):8}\n{block.hex()}\n", True)
        adobe.add_itxt("XML:com.adobe.xmp", xmp)
        files |= {
            f"{code}.jpg": saved(PHOTO, "jpeg", exif=exif),
            f"{code}-xmp.jpg": saved(PHOTO, "jpeg", xmp=xmp.encode()),
            f"{code}.png": saved(PHOTO, "png", exif=exif),
            f"{code}-late.png": png(samples, 2, 8, after=chunk(b"eXIf", block[6:])),
            f"{code}-headed.png": png(samples, 2, 8, before=chunk(b"eXIf", block)),
            f"{code}-magick.png": saved(PHOTO, "png", pnginfo=magick),
            f"{code}-xmp.png": saved(PHOTO, "png", pnginfo=adobe),
        }
    assert_like_pillow(files)


def test_every_kind_of_jpeg(assert_like_pillow):
    plain = saved(PHOTO, "jpeg")
    inks = saved(Image.frombytes("CMYK", PHOTO.size, RANDOM.bytes(4 * SIDE**2)), "jpeg")
    transform = inks.index(b"Adobe") + 11
    files = {
        "grey.jpg": saved(PHOTO.convert("L"), "jpeg"),
        "rgb.jpg": saved(PHOTO, "jpeg", keep_rgb=True),
        "cmyk.jpg": inks,
        "ycck.jpg": inks[:transform] + b"\2" + inks[transform + 1 :],
        "padded.jpg": plain.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
        "padded-end.jpg": plain[:-2] + b"stray bytes" + plain[-2:],
        "trailer.jpg": plain + b"more",
        "version.jpg": plain.replace(b"JFIF\0\1", b"JFIF\0\3"),
    }
    for sampling in range(3):
        for progressive in (False, True):
            file = saved(PHOTO, "jpeg", subsampling=sampling, progressive=progressive)
            files[f"{sampling}-{progressive}.jpg"] = file
    assert_like_pillow(files)


def test_a_jpeg_that_lacks_pixels_is_refused_even_after_a_harmless_warning(tmp_path, model):
    picture = PHOTO.resize((16, 16))
    plain, progressive = saved(picture, "jpeg"), saved(picture, "jpeg", progressive=True)
    padded = plain.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1)
    for file in [plain[:-20], padded[:-20], progressive[: progressive.rindex(b"\xff\xda")]]:
        (tmp_path / "cut.jpg").write_bytes(file)
        assert "cut.jpg: cannot read the JPEG" in refusal("predict", model, tmp_path / "cut.jpg")
    (tmp_path / "cut.jpg").write_bytes(plain[:-2])
    assert len(predict(model, tmp_path / "cut.jpg")) == 2


def write_classes(folder, count):
    for name, level in [("dark", 0), ("light", 180)]:
        (folder / name).mkdir(parents=True)
        for number in range(count):
            pixels = RANDOM.integers(level, level + 70, (8, 8), np.uint8)
            Image.fromarray(pixels).save(folder / name / f"{number}.png")


def test_folders_named_for_parts_are_never_classes(tmp_path):
    data = tmp_path / "data"
    write_classes(data / "Training", 20)
    write_classes(data / "Testing", 7)
    train = ["train", data, "-o", tmp_path / "m", "--generations", 5]
    result = ratoon_json(*train, "--test", data)["test"]
    assert (result["examples"], result["accuracy"]) == (14, 1)
    (data / "Testing").rename(data / "others")
    assert "Training/ looks like a part of the data" in refusal(*train)
