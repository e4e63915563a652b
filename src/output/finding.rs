//! What `nosqlsh check` finds, in the forms that people, editors and CI read.

use serde::Serialize;

use super::escape_controls;

/// An error or a warning at a place in a script.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// The script's name.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// Whether it is an error.
    pub severity: Severity,
    /// The name of a warning's rule.
    pub rule: Option<&'static str>,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
}

/// How serious a [`Finding`] is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The statement fails.
    #[default]
    Error,
    /// It runs, but is probably a mistake.
    Warning,
}

impl Finding {
    /// One line that editors can follow: `file:line:column: Error: message`.
    pub fn text_line(&self) -> String {
        let Finding { file, line, column, severity, .. } = self;
        let rule = self.rule.map(|rule| format!(" [{rule}]")).unwrap_or_default();
        let text = format!("{file}:{line}:{column}: {severity:?}: {}{rule}", self.advice());
        escape_controls(&text).replace('\n', " ") + "\n"
    }

    /// The workflow command that makes GitHub Actions annotate the line.
    pub fn github_line(&self) -> String {
        let data = |text: &str| escape_controls(text).replace('%', "%25").replace('\n', "%0A");
        let file = data(&self.file).replace(':', "%3A").replace(',', "%2C");
        let command = if self.severity == Severity::Error { "error" } else { "warning" };
        let title = self.rule.map(|rule| format!(",title={rule}")).unwrap_or_default();
        let (line, column) = (self.line, self.column);
        format!(
            "::{command} file={file},line={line},col={column}{title}::{}\n",
            data(&self.advice())
        )
    }

    fn advice(&self) -> String {
        let hint = self.hint.as_ref().map(|hint| format!(" (hint: {hint})"));
        format!("{}{}", self.message, hint.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_cannot_start_another_line_or_command() {
        let (file, message) = ("a,b:c.sql".to_owned(), "50%\n::error::x\r".to_owned());
        let finding = Finding { file, line: 2, column: 3, message, ..Finding::default() };
        assert_eq!(finding.text_line(), "a,b:c.sql:2:3: Error: 50% ::error::x\\r\n");
        let expected = "::error file=a%2Cb%3Ac.sql,line=2,col=3::50%25%0A::error::x\\r\n";
        assert_eq!(finding.github_line(), expected);
    }
}
