//! What a worker needs of the operating system.

pub(super) use imp::*;

#[cfg(unix)]
mod imp {
    use std::fs::File;
    use std::io::{self, Write};
    use std::os::fd::AsFd;
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command};

    /// A group of its own keeps Ctrl-C from the worker, and lets an outside solver end with it.
    pub fn isolate(command: &mut Command) {
        command.process_group(0);
    }

    /// The child must not have been waited for, or its id may be another's by now.
    pub fn kill(child: &mut Child) {
        // SAFETY: the call takes no pointers.
        unsafe { libc::killpg(child.id() as libc::pid_t, libc::SIGKILL) };
    }

    /// Ends this worker and what it started, without waiting for a solver's destructors.
    pub fn end_self() -> ! {
        // SAFETY: the calls take no pointers. Only a group's leader has a group under its own id.
        unsafe {
            libc::killpg(libc::getpid(), libc::SIGKILL);
            libc::_exit(0)
        }
    }

    pub fn lower_priority() {
        // SAFETY: the call takes no pointers.
        unsafe { libc::nice(5) };
    }

    /// The stream to the parent. What libraries print from now on goes to standard error instead.
    pub fn take_output() -> io::Result<impl Write + Send> {
        let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        // SAFETY: both descriptors are open.
        unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) };
        Ok(output)
    }

    /// `getrusage` would not do: on Linux its figure starts from the parent's.
    #[cfg(target_os = "linux")]
    pub fn peak_megabytes() -> Option<u64> {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
        Some(kilobytes.parse::<u64>().ok()?.div_ceil(1024))
    }

    #[cfg(not(target_os = "linux"))]
    pub fn peak_megabytes() -> Option<u64> {
        let unit = if cfg!(target_vendor = "apple") { 1 << 20 } else { 1 << 10 };
        // SAFETY: `rusage` is plain data, which the call fills in.
        unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            (libc::getrusage(libc::RUSAGE_SELF, &mut usage) == 0).then(|| (usage.ru_maxrss as u64).div_ceil(unit))
        }
    }
}

#[cfg(windows)]
mod imp {
    use std::io::{self, Write};
    use std::os::windows::process::CommandExt;
    use std::process::{Child, Command};

    use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
    use windows_sys::Win32::System::Threading::{BELOW_NORMAL_PRIORITY_CLASS, CREATE_NEW_PROCESS_GROUP};
    use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, GetCurrentProcess, TerminateProcess};

    pub fn isolate(command: &mut Command) {
        command.creation_flags(CREATE_NEW_PROCESS_GROUP | BELOW_NORMAL_PRIORITY_CLASS | CREATE_NO_WINDOW);
    }

    pub fn kill(child: &mut Child) {
        let _ = child.kill();
    }

    pub fn end_self() -> ! {
        // SAFETY: the handle is this process's own.
        unsafe { TerminateProcess(GetCurrentProcess(), 0) };
        std::process::abort()
    }

    /// [`isolate`] has done it.
    pub fn lower_priority() {}

    pub fn take_output() -> io::Result<impl Write + Send> {
        Ok(io::stdout())
    }

    pub fn peak_megabytes() -> Option<u64> {
        let mut counters = PROCESS_MEMORY_COUNTERS::default();
        // SAFETY: the size of `counters` is passed along.
        let filled =
            unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size_of_val(&counters) as u32) };
        (filled != 0).then(|| (counters.PeakWorkingSetSize as u64).div_ceil(1 << 20))
    }
}
