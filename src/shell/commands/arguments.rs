//! The arguments of a command. Take the flags, then the plain words, then [`Arguments::finish`].

use std::str::FromStr;

use crate::error::{Error, Result, Span};
use crate::shell::words::{self, LineEnd, Word};

/// Oracle's shell takes these with any command. They change nothing here.
const COMMON_FLAGS: [&str; 3] = ["-verbose", "-debug", "-hidden"];

/// Where the text of a command ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::shell) enum Terminator {
    /// At the end of its line, or at a semicolon before that.
    Line,
    /// At a semicolon, since it holds a SQL statement.
    Semicolon,
}

/// The words of a command that have not been taken yet.
pub(in crate::shell) struct Arguments<'a> {
    name: &'static str,
    usage: &'static str,
    terminator: Terminator,
    text: &'a str,
    /// Where the command's name ends.
    after_name: usize,
    words: Vec<Word<'a>>,
}

impl<'a> Arguments<'a> {
    pub(super) fn new(
        name: &'static str,
        usage: &'static str,
        terminator: Terminator,
        text: &'a str,
    ) -> Result<Self> {
        let (mut words, mut at) = (Vec::new(), 0);
        let end = loop {
            match words::read_line(text, at, &mut words) {
                LineEnd::Break(end) => at = end + 1,
                end => break end,
            }
        };
        if let (LineEnd::Open(start), Terminator::Line) = (end, terminator) {
            let message = "this quote or bracket is never closed";
            return Err(Error::invalid(message).at(Span::new(start, start + 1)));
        }
        let name_words = name.split(' ').count().min(words.len());
        let after_name = words[..name_words].last().map_or(0, |word| word.span.end);
        words.drain(..name_words);
        words.retain(|word| !COMMON_FLAGS.iter().any(|flag| word.is(flag)));
        Ok(Arguments { name, usage, terminator, text, after_name, words })
    }

    pub(super) fn is_help_request(&self) -> bool {
        let is_value = |position: usize| position > 0 && self.words[position - 1].is_flag();
        match (&self.words[..], self.terminator) {
            ([only], _) => asks_for_help(only),
            (words, Terminator::Line) => {
                words.iter().enumerate().any(|(at, word)| asks_for_help(word) && !is_value(at))
            }
            (_, Terminator::Semicolon) => false,
        }
    }

    /// Takes `flag` and the word after it.
    pub fn value(&mut self, flag: &str) -> Result<Option<Word<'a>>> {
        let Some(position) = self.words.iter().position(|word| word.is(flag)) else {
            return Ok(None);
        };
        let span = self.words.remove(position).span;
        match self.words.get(position) {
            Some(word) if !word.is_flag() => Ok(Some(self.words.remove(position))),
            _ => Err(self.usage_error(format!("{flag} needs a value")).at(span)),
        }
    }

    /// Takes `flag`, which must be there, and the word after it.
    pub fn required(&mut self, flag: &str) -> Result<Word<'a>> {
        self.value(flag)?.ok_or_else(|| self.missing(flag))
    }

    /// Takes `flag` and the number after it.
    pub fn number<N: FromStr>(&mut self, flag: &str) -> Result<Option<N>> {
        self.value(flag)?.map(|word| self.parse(&word)).transpose()
    }

    /// The number that `word` is.
    pub fn parse<N: FromStr>(&self, word: &Word<'_>) -> Result<N> {
        word.text.parse().map_err(|_| self.invalid(word))
    }

    /// Takes a flag without a value, or a keyword, and tells whether it was there.
    pub fn switch(&mut self, keyword: &str) -> bool {
        let position = self.words.iter().position(|word| word.is(keyword));
        position.map(|position| self.words.remove(position)).is_some()
    }

    /// Takes `on` or `off`.
    pub fn on_or_off(&mut self) -> Option<bool> {
        [("on", true), ("off", false)]
            .into_iter()
            .find(|(word, _)| self.switch(word))
            .map(|it| it.1)
    }

    /// Takes the first word that is not a flag.
    pub fn word(&mut self) -> Option<Word<'a>> {
        let position = self.words.iter().position(|word| !word.is_flag())?;
        Some(self.words.remove(position))
    }

    /// Everything after the command's name, as it was typed, and its offset in the command.
    pub fn rest(&self) -> (&'a str, usize) {
        let rest = self.text[self.after_name..].trim_start();
        (rest, self.text.len() - rest.len())
    }

    /// Refuses any word that was not taken.
    pub fn finish(&self) -> Result<()> {
        self.words.first().map_or(Ok(()), |word| Err(self.invalid(word)))
    }

    /// The error for a word that the command does not take.
    pub fn invalid(&self, word: &Word<'_>) -> Error {
        self.usage_error(format!("Invalid argument: {}", word.text)).at(word.span)
    }

    /// The error for an argument that was left out.
    pub fn missing(&self, what: &str) -> Error {
        self.usage_error(format!("Missing required argument ({what}) for command: {}", self.name))
    }

    /// An error that shows how the command is used.
    pub fn usage_error(&self, message: String) -> Error {
        Error::invalid(message).with_hint(format!("usage: {}", self.usage))
    }
}

pub(super) fn asks_for_help(word: &Word<'_>) -> bool {
    ["help", "-help", "?", "-?"].iter().any(|form| word.is(form))
}
