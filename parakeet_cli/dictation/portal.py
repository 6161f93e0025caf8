"""Pressing keys through the RemoteDesktop portal, which is the only way that GNOME and KDE allow on Wayland."""

import logging
import secrets
from collections.abc import Sequence
from typing import Any

from jeepney import DBusAddress, DBusErrorResponse, MatchRule, message_bus, new_method_call
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg

from parakeet_cli.errors import OutputError, reason

_PORTAL = DBusAddress(
    "/org/freedesktop/portal/desktop", "org.freedesktop.portal.Desktop", "org.freedesktop.portal.RemoteDesktop"
)
_KEYBOARD = 1  # among the portal's device types
_REPLY_SECONDS = 30  # the first call may have to start the portal
_log = logging.getLogger(__name__)


class PortalKeyboard:
    """Asks the user for permission when it is made. That lasts as long as the program runs."""

    def __init__(self) -> None:
        try:
            self._connection = open_dbus_connection("SESSION")
        except (KeyError, OSError, ValueError) as error:
            raise OutputError(f"there is no session bus ({reason(error)})") from None
        self._responses = MatchRule(type="signal", interface="org.freedesktop.portal.Request", member="Response")
        self._send(message_bus.AddMatch(self._responses))
        self._session = self._request("CreateSession", "", session_handle_token=("s", _token()))["session_handle"][1]
        self._request("SelectDevices", "o", self._session, types=("u", _KEYBOARD))
        _log.info("the desktop may now ask you to allow remote interaction, which is what lets parakeet type")
        if not self._request("Start", "os", self._session, "").get("devices", ("u", 0))[1] & _KEYBOARD:
            raise OutputError("the desktop did not allow the use of the keyboard")

    def press_together(self, key_codes: Sequence[int]) -> None:
        """Press the keys in order, and release them in reverse. The codes are Linux's, and ignore the layout."""
        for is_pressed, codes in ((1, key_codes), (0, key_codes[::-1])):
            for code in codes:
                arguments = (self._session, dict[str, Any](), code, is_pressed)
                self._send(new_method_call(_PORTAL, "NotifyKeyboardKeycode", "oa{sv}iu", arguments))

    def _request(self, method: str, signature: str, *arguments: str, **options: tuple[str, Any]) -> dict[str, Any]:
        """Call a method whose result comes later, as a signal. That may wait for the user."""
        options["handle_token"] = ("s", _token())
        with self._connection.filter(self._responses) as responses:
            self._send(new_method_call(_PORTAL, method, signature + "a{sv}", (*arguments, options)))
            status, results = self._connection.recv_until_filtered(responses).body
        if status:
            raise OutputError("the desktop did not allow the use of the keyboard")
        return dict(results)

    def _send(self, message: Any) -> None:
        try:
            unwrap_msg(self._connection.send_and_get_reply(message, timeout=_REPLY_SECONDS))
        except (DBusErrorResponse, OSError) as error:
            raise OutputError(f"the desktop's RemoteDesktop portal failed ({reason(error)})") from None


def _token() -> str:
    return f"parakeet{secrets.token_hex(6)}"
