//! The file operations that differ between Unix and Windows.

pub use imp::{file_id, owner_only, path_id, sync_folder};

/// The device and inode of a file, which tell whether a path still names it.
pub type FileId = (u64, u64);

#[cfg(unix)]
mod imp {
    use std::fs::{File, OpenOptions};
    use std::io;
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
    use std::path::Path;

    use super::FileId;

    pub fn file_id(file: &File) -> io::Result<FileId> {
        file.metadata().map(|it| (it.dev(), it.ino()))
    }

    pub fn path_id(path: &Path) -> io::Result<FileId> {
        path.metadata().map(|it| (it.dev(), it.ino()))
    }

    /// Options that create a file which only its owner can open.
    pub fn owner_only() -> OpenOptions {
        let mut options = File::options();
        options.mode(0o600);
        options
    }

    /// Syncs a folder, so that its directory entries survive a power cut.
    pub fn sync_folder(folder: &Path) -> io::Result<()> {
        File::open(folder)?.sync_all()
    }
}

#[cfg(windows)]
mod imp {
    use std::fs::{File, OpenOptions};
    use std::io;
    use std::path::Path;

    use super::FileId;

    pub fn file_id(file: &File) -> io::Result<FileId> {
        winapi_util::file::information(file).map(|it| (it.volume_serial_number(), it.file_index()))
    }

    pub fn path_id(path: &Path) -> io::Result<FileId> {
        file_id(&File::open(path)?)
    }

    /// A new file inherits the access rules of its folder.
    pub fn owner_only() -> OpenOptions {
        File::options()
    }

    /// Windows documents no way to sync a folder.
    pub fn sync_folder(_: &Path) -> io::Result<()> {
        Ok(())
    }
}
