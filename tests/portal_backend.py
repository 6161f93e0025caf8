"""A stand-in for a desktop's half of the RemoteDesktop portal. It refuses if the file `refuse` exists.

`python -m tests.portal_backend WTYPE` presses Shift+Insert with that program, when it is asked for those keys.
"""

import os
import subprocess
import sys

from jeepney import HeaderFields, MessageType, message_bus, new_method_return
from jeepney.io.blocking import open_dbus_connection

SHIFT, INSERT = 42, 110


def answer(method, arguments, held):
    if method == "GetAll":
        return "a{sv}", ({"AvailableDeviceTypes": ("u", 3), "version": ("u", 1)},)
    if method in ("CreateSession", "SelectDevices"):
        return "ua{sv}", (0, {})
    if method == "Start":
        return "ua{sv}", (1, {}) if os.path.exists("refuse") else (0, {"devices": ("u", 1)})
    if method == "NotifyKeyboardKeycode":
        *_, key, is_pressed = arguments
        if not is_pressed and held == [SHIFT, INSERT]:
            subprocess.run([sys.argv[1], "-M", "shift", "-k", "Insert", "-m", "shift"], check=True)
        held.append(key) if is_pressed else held.remove(key)
    return None, ()


if __name__ == "__main__":
    connection, held = open_dbus_connection(), []
    connection.send_and_get_reply(message_bus.RequestName("org.freedesktop.impl.portal.desktop.test"))
    os.write(1, b"ready\n")
    while message := connection.receive():
        if message.header.message_type is MessageType.method_call:
            reply = answer(message.header.fields[HeaderFields.member], message.body, held)
            connection.send(new_method_return(message, *reply))
