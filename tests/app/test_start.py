"""Starting the window in a process of its own, as a user does."""

import ctypes
import os
import subprocess
import sys

import pytest

from morphosort.app.start import open_window
from morphosort.app.window import _SET_ON_IMPORT

_START = """
import os, sys, threading
from PySide6.QtWidgets import QApplication
from morphosort.app.window import MainWindow

def note(event, arguments):
    is_new = event == "os.putenv" and os.fsdecode(arguments[0]) not in os.environ
    if is_new and threading.current_thread() is not threading.main_thread():
        print(os.fsdecode(arguments[0]))

sys.addaudithook(note)
application, window = QApplication([]), MainWindow()
window.jobs.start("files", lambda progress: [__import__("napari.qt"), __import__("sklearn")], lambda _: None)
while not window.jobs.idle:
    application.processEvents()
    threading.Event().wait(0.01)
print("started", flush=True)
os._exit(0)
"""


def test_no_library_adds_to_the_environment_from_a_worker():
    environment = {name: value for name, value in os.environ.items() if name not in _SET_ON_IMPORT}
    environment["QT_QPA_PLATFORM"] = "offscreen"
    done = subprocess.run([sys.executable, "-c", _START], env=environment, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["started"]


@pytest.mark.skipif(sys.platform != "linux", reason="only there does Qt need the system's libraries")
def test_a_missing_system_library_is_named(monkeypatch, capsys):
    def load(path):
        raise OSError("libxcb-icccm.so.4: cannot open shared object file: No such file or directory")

    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(ctypes, "CDLL", load)
    assert open_window([]) == 2
    assert "the system library libxcb-icccm.so.4," in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "win32", reason="only there has Qt an OpenGL of its own")
def test_qts_stand_in_for_a_poor_driver_is_not_offered_to_napari():
    script = """
from PySide6.QtGui import QGuiApplication, QOpenGLContext
from morphosort.widgets.common.opengl import has_opengl
application = QGuiApplication([])
print(QOpenGLContext().create(), has_opengl())
"""
    said = subprocess.check_output([sys.executable, "-c", script], env={**os.environ, "QT_OPENGL": "software"})
    assert said.split() == [b"True", b"False"]
