"""Writes a shared library for x86-64 that has no code, and only names what it needs."""

import struct

# The layouts and constants have the names of <elf.h>.
EHDR, PHDR, DYN, SYM = map(struct.Struct, ["<16s2HI3QI6H", "<2I6Q", "<2Q", "<I2BH2Q"])
IDENT = b"\x7fELF\2\1\1"  # 64 bits, little-endian, version 1
ET_DYN, EM_X86_64, EV_CURRENT = 3, 62, 1
PT_LOAD, PT_DYNAMIC, PT_GNU_STACK, PF_RW = 1, 2, 0x6474E551, 6
DT_NULL, DT_NEEDED, DT_STRTAB, DT_SYMTAB, DT_STRSZ, DT_RPATH = 0, 1, 5, 6, 10, 15


def library_that_needs(names: list[bytes], folder: bytes) -> bytes:
    """`folder` is searched first, for those libraries and for what they need in turn."""
    strings, entries = b"\0", []
    for tag, name in [*((DT_NEEDED, name) for name in names), (DT_RPATH, folder)]:
        entries.append((tag, len(strings)))
        strings += name + b"\0"

    dynamic_at = EHDR.size + 3 * PHDR.size
    dynamic_size = (len(entries) + 4) * DYN.size
    symbols_at = dynamic_at + dynamic_size
    strings_at = symbols_at + SYM.size
    size = strings_at + len(strings)
    entries += [(DT_SYMTAB, symbols_at), (DT_STRTAB, strings_at), (DT_STRSZ, len(strings))]

    def segment(kind: int, start: int, length: int) -> bytes:
        alignment = 4096 if kind == PT_LOAD else 8
        return PHDR.pack(kind, PF_RW, start, start, start, length, length, alignment)

    kind = IDENT, ET_DYN, EM_X86_64, EV_CURRENT
    parts = [
        EHDR.pack(*kind, 0, EHDR.size, 0, 0, EHDR.size, PHDR.size, 3, 0, 0, 0),
        segment(PT_LOAD, 0, size),
        segment(PT_DYNAMIC, dynamic_at, dynamic_size),
        segment(PT_GNU_STACK, 0, 0),  # without it, the loader makes every stack executable
        *(DYN.pack(*entry) for entry in [*entries, (DT_NULL, 0)]),
        bytes(SYM.size),
        strings,
    ]
    return b"".join(parts)
