"""Starting and ending: ACL itself, the one device, and its contexts."""

from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import read_json
from ascend_sim.cpp.running.acl.session import AclError, Handles, Session, Status

_RUNS_ON_HOST = 1


def require_device(number: int) -> None:
    """Refuse any but the simulated chip."""
    if number:
        reason = f"there is no device {number}: the one simulated chip is device 0"
        raise AclError(reason, Status.ACL_ERROR_RT_INVALID_DEVICEID)


class DeviceCalls:
    """The program has one current context, whichever of its threads calls."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._is_initialised: bool | None = None  # None before either aclInit or aclFinalize
        self._contexts = Handles[None](session, "context")
        self._default = 0  # the context that aclrtSetDevice makes
        self._times_set = 0
        self._current = 0
        self._has_warned = False

    def expect_context(self) -> None:
        """For a call that needs one. It goes ahead, so that the kernel's own faults are still found."""
        if not self._current and not self._has_warned:
            self._has_warned = True
            message = "no device is set, so on a chip this call fails with ACL_ERROR_RT_CONTEXT_NULL"
            self._session.report("acl_error", message, "call aclrtSetDevice first")

    def on_init(self, config_path: str) -> None:
        if self._is_initialised:
            raise AclError("aclInit has been called already", Status.ACL_ERROR_REPEAT_INITIALIZE)
        try:
            settings = config_path and read_json(config_path)
        except UsageError as error:
            raise AclError(str(error), Status.ACL_ERROR_INVALID_FILE) from None
        if settings:
            self._session.report("not_simulated", f"the settings in {config_path} have no effect here")
        self._is_initialised = True

    def on_finalize(self) -> None:
        if self._is_initialised is False:
            raise AclError("aclFinalize has been called already", Status.ACL_ERROR_REPEAT_FINALIZE)
        self._is_initialised = False

    def on_recent_error(self) -> str:
        """Reading it clears it."""
        message, self._session.recent_error = self._session.recent_error, ""
        return message

    def on_last_status(self, clears: bool) -> int:
        """That of the last call that was refused."""
        status = self._session.last_status
        if clears:
            self._session.last_status = 0
        return status

    def on_set_device(self, number: int) -> None:
        require_device(number)
        self._current = self._default = self._default or self._contexts.add(None)
        self._times_set += 1

    def on_reset_device(self, number: int, is_forced: bool) -> None:
        """The last of as many resets as there were sets waits for the device, and ends its context."""
        require_device(number)
        self._times_set = 0 if is_forced else max(0, self._times_set - 1)
        if not self._times_set:
            self._session.device.order.host_waits_for_all()
            default, self._default = self._default, 0
            if default:
                self.on_destroy_context(default)

    def on_get_device(self) -> int:
        self.on_get_context()
        return 0

    def on_device_count(self) -> int:
        return 1

    def on_run_mode(self) -> int:
        return _RUNS_ON_HOST

    def on_create_context(self, number: int) -> int:
        require_device(number)
        self._current = self._contexts.add(None)
        return self._current

    def on_destroy_context(self, handle: int) -> None:
        if handle and handle == self._default:
            raise AclError("the default context is ended by aclrtResetDevice, not destroyed")
        self._contexts.destroy(handle)
        if handle == self._current:
            self._current = self._default

    def on_set_context(self, handle: int) -> None:
        self._contexts[handle]
        self._current = handle

    def on_get_context(self) -> int:
        if not self._current:
            raise AclError("no device is set", Status.ACL_ERROR_RT_CONTEXT_NULL)
        return self._current

    def on_null_result(self) -> None:
        raise AclError("the pointer for the result is null")
