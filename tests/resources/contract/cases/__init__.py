"""The contract's cases. Each file here declares `CASES`, and is found without being listed."""

import importlib
import pkgutil


def every_case():
    modules = pkgutil.iter_modules(__path__, f"{__name__}.")
    return [case for module in modules for case in importlib.import_module(module.name).CASES]
