"""How jobs start and end. Each test starts its own, so this file runs in one plain process."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from launch import on_pes, python, run, started

COUNT = """
table = rt.array(4, "int64")
table.add([1], 1)
sys.stdout.write(f"PE {rt.pe} of {rt.n_pes} counts {table.get(1)}\\n")
"""
needs_mpirun = pytest.mark.skipif(not shutil.which("mpirun"), reason="mpirun is not installed")


def counts(*sizes):
    return sorted(f"PE {pe} of {size} counts {size}" for size in sizes for pe in range(size))


def lines(outcome):
    status, output = outcome
    assert status == 0, output
    return sorted(line for line in output.splitlines() if "share a GPU" not in line)


@pytest.mark.parametrize("launcher, size", [([], 1), (on_pes(3), 3)])
def test_the_interpreter_exits_cleanly_with_tables_alive(launcher, size):
    program = f"rt = scree.Runtime(){COUNT}view, counts = table.local, rt.map()\ntable.cycle = [table, rt]"
    assert lines(run(launcher + python(program))) == counts(size)


@needs_mpirun
def test_it_starts_under_mpirun():
    assert lines(run(["mpirun", "-n", "3", *python(f"rt = scree.Runtime(){COUNT}")])) == counts(3)


@needs_mpirun
def test_it_starts_from_a_communicator():
    pytest.importorskip("mpi4py", reason="mpi4py is not installed")
    program = (
        "from mpi4py.MPI import COMM_WORLD as world\nrt = scree.Runtime(comm=world.Split(world.rank % 2))"
    )
    assert lines(run(["mpirun", "-n", "3", *python(program + COUNT)])) == counts(2, 1)


def test_one_of_torchruns_processes_is_told_what_to_pass():
    status, output = run(python("scree.Runtime()"), WORLD_SIZE="2")
    assert status == 1 and "Runtime(group=...)" in output


def test_a_bad_setting_is_an_input_error():
    status, output = run(python("scree.Runtime()"), SCREE_RAILS="many")
    assert status == 1 and "scree.InputError" in output and "SCREE_RAILS" in output


def test_importing_leaves_pytorch_alone(tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('imported')")
    program = f"rt = scree.Runtime(){COUNT}scree.torch"
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    assert run(python(program), PYTHONPATH=path) == (1, "PE 0 of 1 counts 1\nimported\n")


def test_a_closed_runtime_says_so_and_another_can_follow():
    program = """
        for _ in range(2):
            with scree.Runtime() as rt:
                table = rt.array(4)
                table.add([0, 3], 1)
                mine = table.local
            rt.close()
            try:
                table.get([0])
            except scree.Error as error:
                sys.stdout.write(f"{error}, {np.asarray(mine).sum()}\\n")
    """
    assert lines(run(on_pes(2) + python(program))) == ["scree: the Runtime is closed, 2.0"] * 4


@pytest.mark.parametrize(
    "mishap", ["os.kill(os.getpid(), signal.SIGKILL)", "1 / 0", "sys.exit(3)", "sys.exit()", "os._exit(0)"]
)
@pytest.mark.parametrize("closing", ["with rt:", "if True:"])
def test_a_lost_pe_raises_an_error(mishap, closing):
    program = f"""
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        rt = scree.Runtime()
        {closing}
            table = rt.array(4)
            if rt.pe == 1:
                {mishap}
            try:
                table.add([0, 3], 1)
            except scree.Error as error:
                sys.stdout.write(f"caught {{error}}\\n")
                sys.exit(5)
    """
    status, output = run(on_pes(2) + python(program))
    assert status != 0
    assert any("PE 1" in line for line in output.splitlines() if line.startswith("caught ")), output


def test_other_threads_run_during_a_call(tmp_path):
    # PE 1 makes the call only when a thread of PE 0 has seen its main thread within it.
    program = f"""
        def tell():
            while sys._current_frames()[threading.main_thread().ident].f_code.co_name != "_agree":
                time.sleep(0.01)
            time.sleep(0.3)
            os.mkdir(sign)

        sign = {str(tmp_path / "sign")!r}
        with scree.Runtime() as rt:
            if rt.pe == 0:
                threading.Thread(target=tell).start()
            while rt.pe == 1 and not os.path.exists(sign):
                time.sleep(0.01)
            sys.stdout.write(f"{{rt.all_reduce(1)}}\\n")
    """
    assert lines(run(on_pes(2) + python(program))) == ["2", "2"]


@pytest.mark.parametrize("others", ["table.add(np.arange(100), 1)", "time.sleep(1000)"])
def test_ctrl_c_ends_a_job(others):
    program = f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with scree.Runtime() as rt:
            table = rt.array(100)
            if rt.pe == 0:
                threading.Timer(0.3, print, ["waiting"]).start()
            while True:
                table.add(np.arange(100), 1) if rt.pe == 0 else {others}
    """
    with started(on_pes(3) + python(program)) as job:
        assert "waiting\n" in job.stdout  # On a shared GPU a warning comes first.
        os.killpg(job.pid, signal.SIGINT)
        output = job.communicate(timeout=60)[0]
    assert job.returncode != 0 and "KeyboardInterrupt" in output


def test_a_signal_to_one_waiting_pe_reaches_the_others():
    program = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        rt = scree.Runtime()
        if rt.pe == 0:
            threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        time.sleep(3 * rt.pe)
        try:
            rt.barrier()
        except (KeyboardInterrupt, scree.Error) as error:
            sys.stdout.write(f"{rt.pe} {error!r}\\n")
    """
    output = run(on_pes(2) + python(program))[1]
    assert "0 KeyboardInterrupt()" in output and "interrupted by KeyboardInterrupt" in output


def test_a_forked_worker_leaves_the_job_alone():
    if os.environ.get("SCREE_BACKEND") == "cuda":
        pytest.skip("CUDA does not survive a fork")
    program = "rt = scree.Runtime()\nkept = rt.array(9)\nos.fork() or sys.exit()\nassert os.wait()[1] == 0"
    assert lines(run(on_pes(2) + python(program + COUNT))) == counts(2)


def test_the_example_counts_and_gathers():
    example = Path(__file__).parents[2] / "apps/examples/tables.py"
    assert lines(run([*on_pes(3), sys.executable, example])) == [
        "3000 updates, and 10 ids seen 300 times each"
    ]
