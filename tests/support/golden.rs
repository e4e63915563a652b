//! Checks files that hold their own expected output, or writes that output anew.

use std::fs;
use std::io;
use std::path::PathBuf;

/// Requires that `rewrite` leaves the text of each file as it is. `UPDATE=1` saves the new text
/// instead, and `ONLY=text` chooses the files whose path holds that text.
pub fn check(paths: Vec<PathBuf>, rewrite: fn(&str) -> io::Result<String>) -> io::Result<()> {
    let only = std::env::var("ONLY").unwrap_or_default();
    let chosen: Vec<_> = paths.iter().filter(|it| it.to_string_lossy().contains(&only)).collect();
    assert!(!chosen.is_empty(), "no file's path holds {only:?}");
    let mut problems = Vec::new();
    for path in chosen {
        let old = fs::read_to_string(path)?;
        match rewrite(&old) {
            Err(error) => problems.push(format!("{}: {error}", path.display())),
            Ok(new) if new == old => {}
            Ok(new) if std::env::var_os("UPDATE").is_some() => fs::write(path, new)?,
            Ok(new) => problems.push(format!("{}:{}", path.display(), difference(&old, &new))),
        }
    }
    assert!(problems.is_empty(), "{}\n\nUPDATE=1 accepts new output.", problems.join("\n\n"));
    Ok(())
}

/// The number of the first line that differs, and some lines of each text from there on.
fn difference(old: &str, new: &str) -> String {
    let same = old.lines().zip(new.lines()).take_while(|(old, new)| old == new).count();
    let some = |text: &str| text.lines().skip(same).take(8).collect::<Vec<_>>().join("\n");
    format!("{}: expected\n{}\nbut got\n{}", same + 1, some(old), some(new))
}
