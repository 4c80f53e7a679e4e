"""The programs and the flags that build a variant."""

import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .commands import BenchError, needs, output_of
from .settings import Settings
from .variants import Collector, Compiler, Variant

C_SUFFIXES = (".c",)
CXX_SUFFIXES = (".cc", ".cpp", ".cxx")
SOURCE_SUFFIXES = C_SUFFIXES + CXX_SUFFIXES


def _sibling(driver: str, word: str, replacement: str) -> str:
    """The program with the folder, the prefix and the suffix of the driver."""
    return replacement.join(driver.rsplit(word, 1))


@cache
def version_of(driver: str) -> str:
    needs(driver)
    return output_of([driver, "--version"]).decode()


def llvm_tool(settings: Settings, name: str) -> str:
    tool = output_of([settings.clang, f"-print-prog-name={name}"]).decode().strip()
    needs(tool)
    return tool


def text_size(program: Path) -> int:
    for line in output_of(["size", "-A", program]).decode().splitlines():
        if line.startswith(".text "):
            return int(line.split()[1])
    raise BenchError(f"{program} has no .text")


@dataclass(frozen=True)
class Toolchain:
    settings: Settings
    variant: Variant

    @property
    def is_clang(self) -> bool:
        return self.variant.compiler == Compiler.CLANG

    @property
    def cc(self) -> str:
        return self.settings.clang if self.is_clang else self.settings.gcc

    @property
    def cxx(self) -> str:
        if self.is_clang:
            return _sibling(self.cc, "clang", "clang++")
        return _sibling(self.cc, "gcc", "g++")

    def driver_for(self, *sources: str) -> str:
        return self.cxx if any(source.endswith(CXX_SUFFIXES) for source in sources) else self.cc

    def archive_tool(self, name: str) -> str:
        """The path of an ar, ranlib or nm that can read objects made with -flto."""
        if self.is_clang:
            return llvm_tool(self.settings, f"llvm-{name}")
        tool = _sibling(self.cc, "gcc", f"gcc-{name}")
        needs(tool)
        return str(shutil.which(tool))

    def flags(self, profile_folder: Path) -> list[str]:
        """For compiling and for linking.  GCC needs none to find .gcda files beside its objects."""
        flags = list(self.variant.flags)
        training = self.variant.training
        if self.variant.compiler == Compiler.CSSPGO:
            flags.insert(0, f"-fplugin={self.settings.product}/csspgo.so")
            if training:
                flags.append(f"-fplugin-arg-csspgo-profile={profile_folder / 'app.prof'}")
        elif training and training.collector == Collector.LLVM:
            flags.append(f"-fprofile-use={profile_folder / 'app.profdata'}")
        elif training and training.collector in (Collector.AUTOFDO, Collector.EXPORT):
            flags.append(f"-fauto-profile={profile_folder / 'app.afdo'}")
        if self.is_clang and self.variant.uses_lto:
            flags += ["-fuse-ld=lld", "-Qunused-arguments"]
        return flags

    def link_flags(self, lto_cache: Path) -> list[str]:
        """These keep the code that -flto generates, so that another layout costs only a link."""
        if not self.variant.uses_lto:
            return []
        if self.is_clang:
            return [f"-Wl,--thinlto-cache-dir={lto_cache}"]
        return ["-save-temps"]

    def libraries(self) -> list[str]:
        if "-fplugin-arg-csspgo-instrument" in self.variant.flags:
            return [f"-L{self.settings.product}", "-lcsspgo-rt"]
        return []

    def product_files(self) -> list[Path]:
        """The parts of csspgo that shape the program."""
        names = ["csspgo.so", "libcsspgo-rt.a"] if self.libraries() else ["csspgo.so"]
        return [] if self.variant.is_peer else [self.settings.product / name for name in names]
