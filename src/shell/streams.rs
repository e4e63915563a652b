//! The operations on standard streams that differ between Unix and Windows.

pub(super) use imp::{is_pipe, stdin_as_file, wait_for_input};

#[cfg(unix)]
mod imp {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsFd;
    use std::os::unix::fs::FileTypeExt;
    use std::time::Duration;

    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    pub fn stdin_as_file() -> io::Result<File> {
        Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
    }

    pub fn is_pipe(stream: impl AsFd) -> io::Result<bool> {
        let kind = File::from(stream.as_fd().try_clone_to_owned()?).metadata()?.file_type();
        Ok(kind.is_fifo() || kind.is_socket())
    }

    /// Waits for input, for at most `timeout`. Returns whether a read would not block.
    pub fn wait_for_input(stream: impl AsFd, timeout: Option<Duration>) -> bool {
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        match poll(&mut [PollFd::new(&stream, PollFlags::IN)], timeout.as_ref()) {
            Ok(ready) => ready > 0,
            // The read will report any error but an interruption.
            Err(error) => error != rustix::io::Errno::INTR,
        }
    }
}

#[cfg(windows)]
mod imp {
    use std::fs::File;
    use std::io;
    use std::os::windows::io::AsHandle;
    use std::time::Duration;

    pub fn stdin_as_file() -> io::Result<File> {
        Ok(io::stdin().as_handle().try_clone_to_owned()?.into())
    }

    pub fn is_pipe(stream: impl AsHandle) -> io::Result<bool> {
        let file = File::from(stream.as_handle().try_clone_to_owned()?);
        Ok(winapi_util::file::typ(&file)?.is_pipe())
    }

    /// Windows cannot poll a pipe. So a caller with a timeout is told that no input has come, and
    /// commits what is pending; one without blocks in its read.
    pub fn wait_for_input(_: impl AsHandle, timeout: Option<Duration>) -> bool {
        timeout.is_none()
    }
}
