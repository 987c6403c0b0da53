"""Names that exist in some versions of Python or of a package, or on some systems, and not in others.

For the standard library, the list covers what coursework may use of Python 3.8 to 3.15 on Linux, macOS and Windows.
"""

import sys


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# `sys.stdlib_module_names` has the modules of every system, but only for this version of Python.
MODULES = sys.stdlib_module_names | _names("""
    annotationlib compression concurrent.interpreters dbm.sqlite3 math.integer pathlib.types profiling
    string.templatelib
    aifc asynchat asyncore audioop binhex cgi cgitb chunk crypt distutils imghdr imp lib2to3 mailcap msilib nis nntplib
    ossaudiodev pipes smtpd sndhdr spwd sre_compile sre_constants sre_parse sunau telnetlib tkinter.tix uu xdrlib
""")

_PATH = "copy copy_into from_uri full_match info is_junction is_reserved link_to move move_into walk with_segments"
_PANDAS = "append applymap backfill bool first get_value iteritems ix last lookup mad pad swapaxes"
# The attributes, by the module or class that has them, spelt as in an error message.
ATTRIBUTES = {
    "ast": _names("Bytes Ellipsis NameConstant Num Str compare"),
    "asyncio": _names("QueueShutDown WindowsSelectorEventLoopPolicy coroutine eager_task_factory"),
    "base64": _names("z85decode z85encode"),
    "builtins": _names("PythonFinalizationError WindowsError frozendict"),
    "bytearray": _names("resize take_bytes"),
    "calendar": _names("""
        Day Month JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER
    """),
    "collections": _names("Callable Hashable Iterable Iterator Mapping MutableMapping MutableSet Sequence Set Sized"),
    "complex": _names("from_number"),
    "concurrent.futures": _names("InterpreterPoolExecutor"),
    "copy": _names("replace"),
    "csv": _names("QUOTE_NOTNULL QUOTE_STRINGS"),
    "ctypes": _names("WinDLL WinError oledll windll"),
    "date": _names("strptime"),
    "Decimal": _names("from_number"),
    "enum": _names("EnumDict"),
    "float": _names("from_number"),
    "Fraction": _names("from_number is_integer"),
    "fractions": _names("gcd"),
    "functools": _names("Placeholder"),
    "glob": _names("translate"),
    "heapq": _names("heapify_max heappop_max heappush_max heappushpop_max heapreplace_max"),
    "int": _names("is_integer"),
    "itertools": _names("batched"),
    "math": _names("fma fmax fmin integer isnormal issubnormal signbit sumprod"),
    "operator": _names("is_none is_not_none"),
    "os": _names("add_dll_directory listdrives process_cpu_count startfile O_BINARY"),
    "Path": _names(_PATH),
    "PosixPath": _names(_PATH),
    "PurePosixPath": _names("full_match is_reserved with_segments"),
    "posixpath": _names("isdevdrive isjunction isreserved splitroot"),
    "Queue": _names("is_shutdown shutdown"),
    "queue": _names("ShutDown"),
    "Random": _names("binomialvariate"),
    "random": _names("binomialvariate"),
    "re": _names("PatternError prefixmatch"),
    "stat_result": _names("st_birthtime st_file_attributes"),
    "statistics": _names("kde kde_random"),
    "sys": _names("getwindowsversion monitoring"),
    "time": _names("strptime"),
    "typing": _names("NoDefault ReadOnly TypeAliasType TypeForm TypeIs get_protocol_members is_protocol override"),
    "uuid": _names("uuid6 uuid7 uuid8"),
    "warnings": _names("deprecated"),
    "numpy": _names("""
        trapz in1d row_stack product cumproduct alltrue sometrue msort math float int object str complex asscalar
        cumulative_sum cumulative_prod unstack matvec vecmat
    """),
    "ndarray": _names("itemset newbyteorder ptp tostring"),
    "DataFrame": _names(_PANDAS),
    "Series": _names(f"{_PANDAS} ravel view"),
    "scipy.integrate": _names("cumtrapz quadrature romberg simps trapz"),
    "scipy.misc": _names("derivative"),
    "scipy.special": _names("sph_harm"),
    "matplotlib.cm": _names("get_cmap"),
    "PIL.Image": _names("ANTIALIAS"),
}  # fmt: skip

# By function: the keyword arguments that it has gained or lost.
KEYWORDS = {
    "NamedTemporaryFile": _names("delete_on_close"),
    "TemporaryDirectory": _names("delete"),
    "TypeVar": _names("default infer_variance"),
    "batched": _names("strict"),
    "correlation": _names("method"),
    "eval": _names("globals locals"),
    "exec": _names("globals locals"),
    "exists": _names("follow_symlinks"),
    "field": _names("doc"),
    "glob": _names("case_sensitive recurse_symlinks"),
    "is_dir": _names("follow_symlinks"),
    "is_file": _names("follow_symlinks"),
    "map": _names("buffersize strict"),
    "match": _names("case_sensitive"),
    "nextafter": _names("steps"),
    "read_text": _names("newline"),
    "reduce": _names("initial"),
    "relative_to": _names("walk_up"),
    "replace": _names("count"),
    "rglob": _names("case_sensitive recurse_symlinks"),
    "percentile": _names("interpolation"),
    "quantile": _names("interpolation"),
    "reshape": _names("newshape"),
    "fillna": _names("method"),
    "read_csv": _names("delim_whitespace"),
    "OneHotEncoder": _names("sparse"),
    "LogisticRegression": _names("multi_class"),
    "mean_squared_error": _names("squared"),
}
