"""Builds a case with its own build system, through CC, CFLAGS and their kin.

The peers name a static function's counts after the paths of its source and its object.  So all of
a compiler's variants are built at one place, the site, one after another, and only their programs
are kept.
"""

import re
from pathlib import Path

from .cache import lock_file, locked, remove
from .commands import BenchError, Usage, noted_peak, quote, read_log, run_logged, write_script
from .compile_log import link_of, read_invocations, write_stand_in
from .corpus import Corpus
from .layouts import store_layouts
from .plugin_share import sample_plugin_share
from .profile_use import check_profile_use
from .toolchain import Toolchain
from .variants import Compiler, Variant


def site_of(corpus: Corpus, variant: Variant) -> Path:
    return (corpus.shared if variant.is_peer else corpus.work) / f"site-{variant.compiler}"


def gcda_folder(corpus: Corpus, variant: Variant) -> Path:
    return site_of(corpus, variant) / "profile"


def _variables(corpus: Corpus, toolchain: Toolchain, site: Path) -> dict[str, object]:
    variant = toolchain.variant
    flags = toolchain.flags(site / "profile")
    if variant.compiler == Compiler.GCC and any(flag.startswith("-fprofile-") for flag in flags):
        flags += [
            f"-fprofile-dir={gcda_folder(corpus, variant)}",
            f"-fprofile-prefix-path={site}",
            "-Wno-error=missing-profile",
            "-fprofile-correction",  # Only acts on counts that threads or signals left unbalanced.
        ]
    own_flags = [*corpus.case.words("FLAGS"), *corpus.case.compiler_flags(variant)]
    compile_flags = " ".join([*flags, *own_flags])
    return {
        "SRC": site / "src",
        "VERSION": variant.version,
        "CC": site / "bin" / Path(toolchain.cc).name,
        "CXX": site / "bin" / Path(toolchain.cxx).name,
        "CFLAGS": compile_flags,
        "CXXFLAGS": compile_flags,
        "LDFLAGS": " ".join(flags),
        "LIBS": " ".join([*corpus.case.words("LIBS"), *toolchain.libraries()]),
        **{tool.upper(): toolchain.archive_tool(tool) for tool in ("ar", "ranlib", "nm")},
        "BUILD_JOBS": corpus.settings.build_jobs,
    }


def set_up(corpus: Corpus, toolchain: Toolchain, profile: Path | None, folder: Path) -> None:
    """Write ./compile, which builds at the site and copies ./app from there."""
    site = site_of(corpus, toolchain.variant)
    if re.search(r"\s", str(site)):
        raise BenchError(f"CFLAGS cannot name '{site}', which has a space in it")
    (folder / "bin").mkdir()
    for driver in (toolchain.cc, toolchain.cxx):
        write_stand_in(folder / "bin" / Path(driver).name, driver, site / "commands", toolchain)
    if profile:
        run_logged(folder, ["cp", "-r", profile, "profile"])
    sources = quote([corpus.parts[toolchain.variant.version]])
    variables = [
        f"{quote([f'{name}={value}'])}" + ('"${*:+ $*}"' if name.endswith("FLAGS") else "")
        for name, value in _variables(corpus, toolchain, site).items()
    ]
    write_script(
        folder / "compile",
        "set -e",
        'cd "$(dirname "$0")"',
        f"site={quote([site])}",
        f'[ -n "$SITE_IS_LOCKED" ] || {{ exec 9>{quote([lock_file(site)])} && flock 9; }}',
        'rm -rf "$site"',
        'mkdir -p "$site"/{build,commands}',
        f'cp -r bin {"profile " if profile else ""}"$site"',
        f'cp -a --reflink=auto {sources} "$site/src"',
        " \\\n  ".join(
            [f'env -C "$site/build" {quote(corpus.case.shell("build_with"))}', *variables]
        ),
        'cp -L "$site/build/app" app',
    )


def _bytes_of_counts(site: Path) -> int:
    """What the build's own generators and configure tests left, being instrumented too."""
    patterns = ("csspgo-raw/*", "*.gcda", "*.profraw")
    return sum(512 * path.stat().st_blocks for each in patterns for path in site.rglob(each))


def build(
    corpus: Corpus, variant: Variant, profile: Path | None, folder: Path
) -> tuple[Usage, dict[str, float]]:
    """Also returns the figures that can only be taken while the tree is there."""
    toolchain = Toolchain(corpus.settings, variant)
    site = site_of(corpus, variant)
    set_up(corpus, toolchain, profile, folder)
    figures: dict[str, float] = {}
    with locked(site) as lock:
        usage = run_logged(folder, ["./compile"], env={"SITE_IS_LOCKED": "1"}, locks=[lock])
        invocations = read_invocations(site / "commands")
        if profile:
            check_profile_use(variant, profile, site, read_log(folder))
        if variant.is_timed:
            link = link_of(folder / "app", invocations)
            store_layouts(link, toolchain, folder)
            if link.peak_note:
                figures["link-memory"] = noted_peak(link.peak_note)
        elif not profile:
            figures["left-by-build"] = _bytes_of_counts(site)
        if variant.name == corpus.case.main_variant:
            figures |= sample_plugin_share(invocations, site / "sample.o")
        remove(site)
    return usage, figures
