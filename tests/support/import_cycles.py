"""An import-linter contract that forbids cycles between modules.

Imports inside functions count. Those under `TYPE_CHECKING` do not, since they never run.
"""

from graphlib import CycleError, TopologicalSorter

import grimp
from importlinter import Contract, ContractCheck, output


class NoCycles(Contract):
    def check(self, graph, verbose, **_):
        packages = self.session_options["root_packages"]
        run = grimp.build_graph(*packages, exclude_type_checking_imports=True, cache_dir=None)
        imports = {each: run.find_modules_directly_imported_by(each) for each in run.modules}
        try:
            TopologicalSorter(imports).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"cycle": error.args[1][::-1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check):
        output.print_error("\n  imports ".join(check.metadata["cycle"]))
