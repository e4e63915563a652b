//! The files of one import, each of which can be read any number of times.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use super::input::Input;
use super::{FileFormat, FileName, Import};
use crate::cancel::Canceller;
use crate::error::{Error, ErrorKind, Result};
use crate::value::text::excerpt;

/// Bytes of a pipe that are copied between checks of the canceller.
const SPOOLED_BYTES: u64 = 1 << 20;

/// What an import reads: a file, the files of a folder or a pattern, or a copy of a stream.
#[derive(Debug, Default)]
pub struct ImportSource {
    pub(super) files: Vec<SourceFile>,
    pub(super) notes: Vec<String>,
}

#[derive(Debug)]
pub(super) struct SourceFile {
    /// What messages call it.
    pub name: String,
    /// A workbook has been converted to [`FileFormat::Csv`].
    pub format: FileFormat,
    /// If it is a converted workbook, the most cells in a row.
    pub sheet_width: Option<usize>,
    /// The size of the files before it.
    pub offset: u64,
    pub size: u64,
    content: SourceContent,
}

#[derive(Debug)]
enum SourceContent {
    Path(PathBuf),
    Temporary(File),
}

impl ImportSource {
    /// The file at `path`, the data files in that folder, or those that match it as a pattern.
    /// Messages call it `name`.
    pub fn at(
        path: &Path,
        name: &str,
        import: &Import,
        canceller: &Canceller,
    ) -> Result<ImportSource> {
        let unreadable = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => Error::new(ErrorKind::Io, format!("File not found: {name}")),
            _ => Error::from(error).within(format_args!("cannot read {name}")),
        };
        let mut source = ImportSource::default();
        let paths = match fs::metadata(path) {
            Ok(found) if found.is_file() => {
                source.add(
                    name.to_owned(),
                    SourceContent::Path(path.to_owned()),
                    import,
                    canceller,
                )?;
                return Ok(source);
            }
            Ok(found) if found.is_dir() => source.data_files(path, import)?,
            Ok(_) => {
                let mut pipe = File::open(path).map_err(unreadable)?;
                return ImportSource::spool(&mut pipe, name, import, canceller);
            }
            Err(error) => Some(matching(&path.to_string_lossy())?)
                .filter(|paths| !paths.is_empty())
                .ok_or_else(|| unreadable(error))?,
        };
        let mut folders = paths.iter().filter_map(|path| path.parent()?.file_name()?.to_str());
        if let Some(partition) = folders.find(|name| name.contains('=')) {
            let partition = excerpt(partition);
            source.notes.push(format!("Names of folders, such as {partition:?}, give no columns."));
        }
        for path in paths {
            canceller.check()?;
            source.add(path.display().to_string(), SourceContent::Path(path), import, canceller)?;
        }
        Ok(source)
    }

    /// Copies `stream` to a temporary file, so that no transaction waits for its writer.
    pub fn spool(
        stream: &mut dyn Read,
        name: &str,
        import: &Import,
        canceller: &Canceller,
    ) -> Result<ImportSource> {
        let failure = |error| Error::from(error).within(format!("cannot buffer {name} on disk"));
        let mut copy = tempfile::tempfile().map_err(failure)?;
        while io::copy(&mut stream.take(SPOOLED_BYTES), &mut copy).map_err(failure)? > 0 {
            canceller.check()?;
        }
        let mut source = ImportSource::default();
        source.add(name.to_owned(), SourceContent::Temporary(copy), import, canceller)?;
        Ok(source)
    }

    /// The bytes of all the files, which is where the progress of a pass ends.
    pub fn size(&self) -> u64 {
        self.files.last().map_or(0, |last| last.offset + last.size)
    }

    /// The files below `folder` whose names stand for a format, or for the one that is named.
    fn data_files(&mut self, folder: &Path, import: &Import) -> Result<Vec<PathBuf>> {
        let is_data = |path: &PathBuf| match (FileName::of(path).format(), import.format) {
            (Some(FileFormat::Json), Some(FileFormat::DynamoDb)) => {
                !path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"manifest-"))
            }
            (Some(FileFormat::Json), Some(FileFormat::MongoDb)) | (Some(_), None) => true,
            (format, named) => format.is_some() && format == named,
        };
        let pattern = format!("{}/**/*", glob::Pattern::escape(&folder.to_string_lossy()));
        let (data, others): (Vec<_>, Vec<_>) = matching(&pattern)?.into_iter().partition(is_data);
        if data.is_empty() {
            return Err(Error::invalid(format!("{} holds no data files", folder.display()))
                .with_hint("a pattern such as 'folder/*.txt' takes files with any ending"));
        }
        if let Some(first) = others.first() {
            let (count, first) = (others.len(), excerpt(&first.display().to_string()));
            self.notes.push(format!("Left out files of other kinds ({count}), such as {first}."));
        }
        Ok(data)
    }

    fn add(
        &mut self,
        name: String,
        content: SourceContent,
        import: &Import,
        canceller: &Canceller,
    ) -> Result<()> {
        let (format, offset) = (FileFormat::Json, self.size());
        let mut file = SourceFile { name, format, sheet_width: None, offset, size: 0, content };
        file.format = match import.format {
            Some(format) => format,
            None => file.evident_format(import)?,
        };
        canceller.check()?;
        #[cfg(not(feature = "binary-formats"))]
        if let FileFormat::Excel | FileFormat::Parquet = file.format {
            return Err(file.format.missing());
        }
        #[cfg(feature = "binary-formats")]
        if file.format == FileFormat::Excel {
            let sheet = super::excel::to_csv(&file.open()?, import.sheet.as_deref(), canceller)
                .map_err(|error| error.within(&file.name))?;
            self.notes.extend(sheet.note);
            (file.content, file.format) = (SourceContent::Temporary(sheet.csv), FileFormat::Csv);
            file.sheet_width = Some(sheet.width);
        }
        file.size = file.open()?.metadata()?.len();
        self.files.push(file);
        Ok(())
    }
}

/// The files that match `pattern`, in the order of their names. Hidden ones are left out.
fn matching(pattern: &str) -> Result<Vec<PathBuf>> {
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..Default::default() };
    let Ok(paths) = glob::glob_with(pattern, options) else { return Ok(Vec::new()) };
    let paths = paths.filter(|path| !path.as_ref().is_ok_and(|it| it.is_dir()));
    paths.map(|path| path.map_err(|error| Error::new(ErrorKind::Io, error.to_string()))).collect()
}

impl SourceFile {
    pub fn is_sheet(&self) -> bool {
        self.sheet_width.is_some()
    }

    /// The file at its start. Handles may share their position, so use one at a time.
    pub fn open(&self) -> Result<File> {
        let opened = match &self.content {
            SourceContent::Path(path) => File::open(path),
            SourceContent::Temporary(file) => file.try_clone(),
        };
        opened
            .and_then(|mut file| file.rewind().map(|()| file))
            .map_err(|error| Error::from(error).within(format_args!("cannot read {}", self.name)))
    }

    fn evident_format(&self, import: &Import) -> Result<FileFormat> {
        let mut start = Vec::new();
        self.open()?.take(8).read_to_end(&mut start)?;
        let by_name = || FileName::of(Path::new(&self.name)).format();
        if let Some(format) = FileFormat::of_signature(&start).or_else(by_name) {
            return Ok(format);
        }
        if import.create.is_none() {
            return Ok(FileFormat::Json);
        }
        let input = Input::open(self, import)?;
        let is_remark = |line: &&str| line.is_empty() || line.starts_with(['#', '/']);
        let first = input.text().lines().map(str::trim_start).find(|line| !is_remark(line));
        let is_json = first.is_none_or(|line| line.starts_with(['{', '[']));
        Ok(if is_json { FileFormat::Json } else { FileFormat::Csv })
    }
}
