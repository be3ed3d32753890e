"""Installs an extension in a new profile, and prints the words of a text that Writer finds wrong.

For the Python that has LibreOffice's `uno`. Arguments: the .oxt, the language's tag and the text.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import uno
import unohelper
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.lang import Locale
from com.sun.star.task import XInteractionHandler
from com.sun.star.ucb import XCommandEnvironment

PIPE = f"pipe,name=spelling{os.getpid()};urp;"


class Consent(unohelper.Base, XCommandEnvironment, XInteractionHandler):
    def getInteractionHandler(self):
        return self

    def getProgressHandler(self):
        return None

    def handle(self, request):
        approval = uno.getTypeByName("com.sun.star.task.XInteractionApprove")
        for answer in request.getContinuations():
            if answer.queryInterface(approval):
                answer.select()


def in_office(profile, work):
    command = ["soffice", f"-env:UserInstallation={profile}", "--headless", f"--accept={PIPE}"]
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                context = resolver.resolve(f"uno:{PIPE}StarOffice.ComponentContext")
                break
            except NoConnectException:
                time.sleep(0.3)
        desktop = context.ServiceManager.createInstance("com.sun.star.frame.Desktop")
        try:
            work(context, desktop)
        finally:
            desktop.terminate()


def install(context, desktop):
    manager = context.getValueByName("/singletons/com.sun.star.deployment.ExtensionManager")
    manager.addExtension(Path(sys.argv[1]).as_uri(), (), "user", None, Consent())


def check(context, desktop):
    hidden = PropertyValue(Name="Hidden", Value=True)
    document = desktop.loadComponentFromURL("private:factory/swriter", "_blank", 0, (hidden,))
    language, _, region = sys.argv[2].partition("-")
    document.Text.String = sys.argv[3]
    cursor = document.Text.createTextCursor()
    cursor.gotoEnd(True)
    cursor.CharLocale = Locale(language, region, "")
    linguistics = "com.sun.star.linguistic2.LinguServiceManager"
    checker = context.ServiceManager.createInstance(linguistics).getSpellChecker()
    spell = checker.com_sun_star_linguistic2_XSpellChecker_spell  # Two interfaces have the name.
    cursor.gotoStart(False)
    while cursor.gotoEndOfWord(True):
        if wrong := spell(cursor.String, cursor.CharLocale, ()):
            print(cursor.String, *wrong.getAlternatives()[:1])
        if not cursor.gotoNextWord(False):
            break
    document.close(True)


with tempfile.TemporaryDirectory() as folder:
    in_office(Path(folder).as_uri(), install)
    in_office(Path(folder).as_uri(), check)
