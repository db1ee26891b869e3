"""Starting and ending: ACL itself, the one device, and its contexts."""

from ascend_sim.common.errors import KernelError, UsageError
from ascend_sim.common.files import read_json
from ascend_sim.cpp.running.acl.session import AclError, Handles, Session, Status

_RUNS_ON_HOST = 1


def require_device(number: int) -> None:
    """Refuse any but the simulated chip."""
    if number:
        reason = f"there is no device {number}: the one simulated chip is device 0"
        raise AclError(reason, Status.ACL_ERROR_RT_INVALID_DEVICEID)


class DeviceCalls:
    """Each thread has a current context. Those that call aclrtSetDevice share the default one."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._is_initialised: bool | None = None  # None before either aclInit or aclFinalize
        self._contexts = Handles[None](session, "context")
        self._default = 0  # the context that aclrtSetDevice makes
        self._times_set = 0
        self._has_warned = False
        self._process = 0  # that has made the contexts

    @property
    def current(self) -> int:
        """The calling thread's context, or 0 if it has none."""
        context = self._session.thread.context
        return context if context in self._contexts.live else 0

    def on_host_thread(self, process: int, thread: int) -> None:
        """The calls that follow are this thread's."""
        if self._contexts.live and process != self._process:
            message = "ACL is called by a second process, while the first has the device"
            raise KernelError("not_simulated", message, "make all of ACL's calls in one process")
        self._process = process
        self._session.thread = self._session.threads[thread]

    def expect_context(self) -> None:
        """For a call that needs one. It goes ahead, so that the kernel's own faults are still found."""
        if not self.current and not self._has_warned:
            self._has_warned = True
            message = (
                "this thread has set no device, so on a chip the call fails with ACL_ERROR_RT_CONTEXT_NULL"
            )
            self._session.report("acl_error", message, "call aclrtSetDevice first, in each thread")

    def on_init(self, config_path: str) -> None:
        if self._is_initialised:
            raise AclError("aclInit has been called already", Status.ACL_ERROR_REPEAT_INITIALIZE)
        self.on_read_settings(config_path)
        self._is_initialised = True

    def on_read_settings(self, config_path: str) -> None:
        try:
            settings = config_path and read_json(config_path)
        except UsageError as error:
            raise AclError(str(error), Status.ACL_ERROR_INVALID_FILE) from None
        if settings:
            self._session.report("not_simulated", f"the settings in {config_path} have no effect here")

    def on_finalize(self) -> None:
        if self._is_initialised is False:
            raise AclError("aclFinalize has been called already", Status.ACL_ERROR_REPEAT_FINALIZE)
        self._is_initialised = False

    def on_recent_error(self) -> str:
        """Reading it clears it."""
        thread = self._session.thread
        message, thread.recent_error = thread.recent_error, ""
        return message

    def on_last_status(self, clears: bool) -> int:
        """That of the last call that was refused."""
        status = self._session.thread.last_status
        if clears:
            self._session.thread.last_status = 0
        return status

    def on_set_device(self, number: int) -> None:
        require_device(number)
        self._session.thread.context = self._default = self._default or self._contexts.add(None)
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
        self._session.thread.context = self._contexts.add(None)
        return self.current

    def on_destroy_context(self, handle: int) -> None:
        if handle and handle == self._default:
            raise AclError("the default context is ended by aclrtResetDevice, not destroyed")
        self._contexts.destroy(handle)
        if handle == self._session.thread.context:
            self._session.thread.context = self._default

    def on_set_context(self, handle: int) -> None:
        self._contexts[handle]
        self._session.thread.context = handle

    def on_get_context(self) -> int:
        if not self.current:
            raise AclError("this thread has set no device", Status.ACL_ERROR_RT_CONTEXT_NULL)
        return self.current

    def on_null_result(self) -> None:
        raise AclError("the pointer for the result is null")
