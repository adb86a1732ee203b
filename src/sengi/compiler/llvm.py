"""LLVM: from IR to an object file for this processor, and from that to a function that can be called."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Collection
from functools import cache
from typing import Any

import llvmlite.binding as binding

_lock = threading.RLock()  # LLVM's global context is not for two threads at once


@cache
def processor() -> tuple[str, str]:
    """Its name and features."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()


def has_feature(name: str) -> bool:
    return f"+{name}" in processor()[1].split(",")


def compile_module(text: str) -> bytes:
    with _lock:
        machine = _machine()
        module = binding.parse_assembly(text)
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        tuning = binding.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False
        builder = binding.create_pass_builder(machine, tuning)
        builder.getModulePassManager().run(module, builder)
        return bytes(machine.emit_object(module))


class Loaded:
    """An object file in executable memory, with variables of its own."""

    def __init__(self, code: bytes, imports: Collection[str], entry: str) -> None:
        with _lock:
            for name in imports:
                if name.startswith("Py"):
                    binding.add_symbol(name, ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value)
            self._engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _machine())
            self._engine.add_object_file(binding.ObjectFileRef.from_data(code))
            self._engine.finalize_object()
            self.address: int = self._engine.get_function_address(entry)


def _machine() -> Any:
    name, features = processor()
    target = binding.Target.from_default_triple()
    return target.create_target_machine(name, features, opt=2, reloc="pic", codemodel="small", jit=True)
