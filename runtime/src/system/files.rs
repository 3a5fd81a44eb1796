//! Reading and writing whole files.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use crate::storage::ensure_memory;
use crate::{Error, Result};

const MAX_TEXT_BYTES: u64 = 1 << 30;

/// The text of a file, in UTF-8 or what its byte-order mark says, with CRLF read as LF.
pub fn read_text(path: &Path) -> Result<String> {
    File::open(path).and_then(decode).map_err(|cause| io_failure(format_args!("read {}", path.display()), &cause))
}

/// The same for a file that xtl itself divides into lines, all of which may end in CR alone.
pub fn read_lines(path: &Path) -> Result<String> {
    read_text(path).map(with_line_feeds)
}

pub(super) fn decode(source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    if source.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_TEXT_BYTES {
        return Err(io::Error::new(io::ErrorKind::OutOfMemory, "it is over the limit of 1 GiB for a text"));
    }
    // For the decoded text and its copy with new line ends.
    ensure_memory(3 * bytes.len()).map_err(|_| io::ErrorKind::OutOfMemory)?;
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        return Err(io::Error::other(format!("it is not {} text; save it as UTF-8", encoding.name())));
    }
    Ok(text.replace("\r\n", "\n"))
}

/// Where LF separates any lines, a CR is only white space.
pub(super) fn with_line_feeds(text: String) -> String {
    if text.trim_end_matches('\n').contains('\n') { text } else { text.replace('\r', "\n") }
}

/// The error for an `action`, such as "read data.txt", that has failed.
pub(super) fn io_failure(action: impl Display, cause: &io::Error) -> Error {
    let code = if cause.kind() == io::ErrorKind::OutOfMemory { "too-large" } else { "io" };
    Error::new(code, format!("cannot {action}: {cause}"))
}

pub(super) fn read_failure(path: &Path, cause: impl Display) -> Error {
    Error::new("io", format!("cannot read {}: {cause}", path.display()))
}

/// Replaces the file at `path`, making its directories. If `fill` fails, the old file stays whole.
pub(super) fn write_file(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    replace(path, fill).map_err(|cause| io_failure(format_args!("write {}", path.display()), &cause))
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // Writing through a link changes its target, and leaves the link.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let old = fs::metadata(&path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A device or a pipe has no contents to keep, and must not be replaced.
        return fill_buffered(&File::options().write(true).open(&path)?, fill);
    }
    let directory = path.parent().unwrap_or(&path);
    fs::create_dir_all(directory)?;
    let draft = tempfile::Builder::new().prefix(".xtl").make_in(directory, |draft| File::create_new(draft))?;
    if let Some(old) = old {
        // Renaming would get round the old file's protection.
        File::options().write(true).open(&path)?;
        draft.as_file().set_permissions(old.permissions())?;
    }
    fill_buffered(draft.as_file(), fill)?;
    draft.persist(&path)?;
    Ok(())
}

fn fill_buffered(file: &File, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(1 << 16, file);
    fill(&mut writer)?;
    writer.flush()
}
