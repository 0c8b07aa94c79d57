"""Small files that stand for very large ones."""

import gzip
import io
import struct
import tarfile
import zipfile
import zlib

import xlsxwriter

MIB = 1 << 20


def zipped(**members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        for name, data in members.items():
            file.writestr(name, data)
    return archive.getvalue()


def gzip_bomb(start, mebibytes):
    return gzip.compress(start) + gzip.compress(b" " * 16 * MIB) * (mebibytes // 16)


def zip_bomb(mebibytes, declared=None):
    """One member of spaces, which may declare less than it holds."""
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(b" " * 16 * MIB) + packer.flush(zlib.Z_FULL_FLUSH)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("a.json", block * (mebibytes // 16) + packer.flush())
        file.filelist[0].compress_type, file.filelist[0].file_size = zipfile.ZIP_DEFLATED, declared or mebibytes * MIB
    return archive.getvalue()


def zip_of_many(members):
    """Its directory lists one member many times over."""
    one = zipped(a="1")
    start, end = one.index(b"PK\x01\x02"), one.index(b"PK\x05\x06")
    directory = one[start:end] * members
    return one[:start] + directory + struct.pack("<4s4H2LH", b"PK\x05\x06", 0, 0, 1, 1, len(directory), start, 0)


def tar_of_many(members):
    return gzip.compress(tarfile.TarInfo("a").tobuf() * members, 1)


def workbook(header, *cells):
    """A header, and each (row, column, text)."""
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, header)
        for cell in cells:
            sheet.write_string(*cell)
    return saved.getvalue()


def pdf_bomb(content, times):
    """One page, whose content stream inflates to `content` that many times over."""
    packer = zlib.compressobj()
    first, again = (packer.compress(content) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    stream = first + again * (times - 1)
    objects = (
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count 1/Kids[3 0 R]>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R>>",
        b"<</Length %d/Filter/FlateDecode>>stream\n%s\nendstream" % (len(stream), stream),
    )
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % numbered for numbered in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"
