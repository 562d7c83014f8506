"""The patches on Python's own modules."""

import sys

from specrunner.patches.patch import Patch

_THREADS = [
    Patch("threading:Thread.start", "intercept.threads:start_thread"),
    Patch("threading:Thread.join", "intercept.threads:wait_for_one"),
    Patch("threading:Event.set", "intercept.signals:set_event"),
    Patch("threading:Event.wait", "intercept.signals:wait_for_event"),
    Patch("threading:Condition.__init__", "intercept.signals:make_condition"),
    *(Patch(f"{module}:Semaphore.__init__", "intercept.queues:make_semaphore") for module in ("threading", "asyncio")),
    Patch("queue:Queue.put", "intercept.queues:put"),
    Patch("queue:Queue.get", "intercept.queues:get"),
    Patch("queue:Queue.task_done", "intercept.queues:task_done"),
    Patch("queue:Queue.join", "intercept.queues:join"),
    Patch("queue:SimpleQueue", alter="intercept.queues:follow_simple_queues"),
    Patch("asyncio:Event.set", "intercept.signals:set_event"),
    Patch("asyncio:Event.wait", "intercept.signals:await_event"),
    Patch("asyncio:Queue.put_nowait", "intercept.queues:put"),
    Patch("asyncio:Queue.get_nowait", "intercept.queues:get"),
    Patch("asyncio:Queue.get", "intercept.queues:await_item"),
    Patch("asyncio:Queue.task_done", "intercept.queues:task_done"),
    Patch("asyncio:Queue.join", "intercept.queues:await_join"),
    Patch("concurrent.futures:ThreadPoolExecutor.submit", "intercept.threads:submit"),
    Patch("concurrent.futures:ThreadPoolExecutor.shutdown", "intercept.threads:shutdown"),
    Patch("concurrent.futures:Future.result", "intercept.threads:wait_for_one"),
    Patch("concurrent.futures:wait", "intercept.threads:wait_for_each"),
    Patch("concurrent.futures:Future.set_result", "intercept.futures:set_outcome"),
    Patch("concurrent.futures:Future.set_exception", "intercept.futures:set_outcome"),
    Patch("asyncio:Future._exception"),
    Patch("asyncio.tasks:_GatheringFuture", alter="intercept.futures:follow_awaits"),
    Patch("asyncio:gather", "intercept.tasks:gather"),
    Patch("asyncio:as_completed", "intercept.tasks:as_completed"),
    Patch("asyncio:wait", "intercept.tasks:wait"),
    Patch("asyncio:wrap_future", "intercept.tasks:wrap_future"),
    Patch("asyncio:shield", "intercept.tasks:wrap_future"),
    Patch("asyncio:run_coroutine_threadsafe", "intercept.tasks:start_branch"),
    Patch("asyncio:BaseEventLoop.call_soon_threadsafe", "intercept.tasks:call_from_thread"),
    Patch("asyncio:create_task", "intercept.tasks:start_task"),
    Patch("asyncio:ensure_future", "intercept.tasks:start_task"),
    Patch("asyncio:BaseEventLoop.create_task", "intercept.tasks:start_task"),
    Patch("asyncio:BaseEventLoop.run_in_executor", "intercept.tasks:start_task"),
    Patch("asyncio:TaskGroup.create_task", "intercept.tasks:start_in_group"),
    Patch("asyncio:TaskGroup.__aexit__", "intercept.tasks:leave_group"),
]
_WINDOWS_LOOP = "asyncio.windows_events:IocpProactor"
_PROCESS = [
    Patch("os:environ", alter="intercept.environment:hide_keys"),
    Patch("os:environ._data"),
    Patch("random:_inst"),
    Patch("sys:addaudithook", alter="intercept.audit:listen"),
    Patch("subprocess:Popen.__init__", "intercept.children:popen"),
    Patch("os:system", "intercept.children:system"),
    *(
        Patch(f"os:{name}", "intercept.children:posix_spawn", if_present=True)
        for name in ("posix_spawn", "posix_spawnp")
    ),
    Patch("multiprocessing.process:BaseProcess.start", "intercept.children:start_process"),
    *(Patch(f"socket:{name}", "intercept.sockets:guarded") for name in ("getaddrinfo", "gethostbyname")),
    Patch("socket:socket.connect", "intercept.sockets:connect"),
    Patch("socket:socket.connect_ex", "intercept.sockets:connect"),
    Patch(f"{_WINDOWS_LOOP}.connect", "intercept.sockets:connect_in_loop", if_imported=True),
    Patch(f"{_WINDOWS_LOOP}.sendto", "intercept.sockets:send_in_loop", if_imported=True),
]
_CLOCK = [
    *(Patch(target) for target in ("threading:_time", "threading:_PyRLock", "queue:time")),
    *(Patch(f"threading:Condition.{name}") for name in ("_is_owned", "_release_save", "_acquire_restore")),
    Patch("time:sleep", alter="intercept.clock:patch_time"),
    Patch("threading:Lock", alter="intercept.locks:patch_locks"),
    Patch("threading:Condition.wait", "intercept.waits:on_condition"),
    Patch("threading:Thread.join", "intercept.waits:join"),
    Patch("queue:SimpleQueue", alter="intercept.waits:patch_simple_queue"),
    Patch("selectors:DefaultSelector.select", "intercept.waits:in_loop"),
    Patch(f"{_WINDOWS_LOOP}.select", "intercept.waits:in_loop", if_imported=True),
    Patch(f"{_WINDOWS_LOOP}.connect", "intercept.clock:connect", if_imported=True),
    Patch("socket:socket.connect", "intercept.clock:connect"),
    Patch("socket:socket.connect_ex", "intercept.clock:connect"),
    Patch("concurrent.futures:Future.exception", "intercept.threads:read_error"),
    Patch("concurrent.futures:as_completed", "intercept.threads:as_completed"),
    Patch("asyncio:BaseEventLoop.call_later", "intercept.background:start"),
    Patch("asyncio:BaseEventLoop.call_exception_handler", "intercept.background:in_callback"),
]
_DRAWS = ("randrange", "choice", "choices", "sample", "randbytes")
_RANDOMNESS = [
    Patch(target, "intercept.randomness:draw", if_present=True)
    for target in (
        *("os:urandom", "random:_urandom", "random:random", "random:getrandbits"),
        *(f"random:{owner}{name}" for owner in ("", "Random.") for name in _DRAWS),
        *(f"secrets:{name}" for name in ("choice", "randbelow", "randbits")),
        *(f"uuid:uuid{version}" for version in (1, 6, 7, 8)),
    )
]
_ON_FILES = {
    "open_file": ("builtins:open", "io:open"),
    "open_descriptor": ("os:open",),
    "read": (
        "os:stat",
        "os:lstat",
        "os:access",
        "os:readlink",
        "os:chdir",
        "os:listxattr",
        "os:getxattr",
        "os:statvfs",
        *(["nt:_getdiskusage"] if sys.platform == "win32" else []),
    ),
    "change": ("os:chmod", "os:chown", "os:utime", "os:truncate", "os:setxattr", "os:chflags"),
    "copy_natively": ("_winapi:CopyFile2",) if sys.platform == "win32" else (),
    "create": ("os:mkdir", "os:mkfifo"),
    "symlink": ("os:symlink",),
    "link": ("os:link",),
    "remove": ("os:remove", "os:unlink", "os:rmdir"),
    "rename": ("os:rename", "os:replace"),
    "list_folder": ("os:listdir",),
    "scan_folder": ("os:scandir",),
    "working_folder": ("os:getcwd",),
}
_FILES = [
    *(
        Patch(target, f"intercept.files.functions:{function}", if_present=True)
        for function, targets in _ON_FILES.items()
        for target in targets
    ),
    *(Patch(f"{module}:connect", "intercept.files.native:connect_sqlite") for module in ("sqlite3", "sqlite3.dbapi2")),
    Patch("os:path", alter="intercept.files.functions:ask_natively"),
    Patch("sys:modules", alter="intercept.files.private:follow_early_names"),
    Patch("sys:meta_path", alter="intercept.files.modules:add_finder"),
]
_OFFLINE = [Patch("sys:modules", alter="intercept.offline_tiktoken:add_plugin")]
_WATCH = [
    Patch("sys:addaudithook", alter="worker.file_uses:listen"),
    Patch("sys:meta_path", alter="worker.file_uses:note_missing_modules"),
    *(Patch(f"os:{name}", "worker.file_uses:probe") for name in ("stat", "lstat", "access")),
    # On Windows these do not call `os.stat`.
    *(
        Patch(f"os.path:{name}", "worker.file_uses:probe")
        for name in ("exists", "isdir", "isfile")
        if sys.platform == "win32"
    ),
    Patch("sys:modules", alter="intercept.files.private:follow_early_names"),
]
GROUPS = {
    "threads": _THREADS,
    "process": _PROCESS,
    "clock": _CLOCK,
    "randomness": _RANDOMNESS,
    "files": _FILES,
    "offline": _OFFLINE,
    "watch": _WATCH,
}
