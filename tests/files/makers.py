"""The smallest files of each format."""

import io
import zipfile

_SPACES = " ".join(
    f'xmlns:{prefix}="urn:{prefix}"' for prefix in ("w", "w14", "wp", "a", "pic", "mc", "m", "r")
)


def zipped(**files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def docx(body, **parts):
    """`parts` are the contents of others, such as `styles`."""
    parts["document"] = f"<w:body>{body}</w:body>"
    return zipped(
        **{
            f"word/{name}.xml": f"<w:{name} {_SPACES}>{xml}</w:{name}>"
            for name, xml in parts.items()
        }
    )


def pdf(*streams, annotations=()):
    """A page for each stream. /F is Helvetica, /S Symbol, /X has no letters and /I is a picture."""
    fonts = "/F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    fonts += "/S<</Type/Font/Subtype/Type1/BaseFont/Symbol>>"
    fonts += "/X<</Type/Font/Subtype/Type0/Encoding/Identity-H/DescendantFonts[<</BaseFont/X>>]>>"
    notes = " ".join(f"{4 + n} 0 R" for n in range(len(annotations)))
    first = 4 + len(annotations)
    pages = " ".join(f"{first + 2 * n} 0 R" for n in range(len(streams)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[{notes}]>>>>",
        f"<</Type/Pages/Kids[{pages}]/Count {len(streams)}>>",
        "<</Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8/Length 1>>"
        "\nstream\nA\nendstream",
        *(f"<</Type/Annot{one}>>" for one in annotations),
    ]
    for stream in streams:
        packing = "/Filter/FlateDecode" if isinstance(stream, bytes) else ""
        stream = stream.decode("latin-1") if packing else stream
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {len(objects) + 2} 0 R"
            f"/Annots[{notes}]/Resources<</Font<<{fonts}>>/XObject<</I 3 0 R>>>>>>",
            f"<</Length {len(stream)}{packing}>>\nstream\n{stream}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{one}\nendobj\n" for n, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\nstartxref\n0\n%%EOF".encode("latin-1")
