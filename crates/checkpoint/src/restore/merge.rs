//! Merging text three ways, line by line, with its bytes as they are.

use anyhow::Result;

use super::planning::{Content, Texts};
use crate::Store;

/// The most lines that are merged. Comparing two texts can take time in the square of their length.
const MOST_LINES: usize = 100_000;

impl Texts for Store {
    fn merge(&self, base: Content, ours: Content, theirs: Content) -> Result<Option<Content>> {
        let merged = merge(&self.content(base.digest)?, &self.content(ours.digest)?, &self.content(theirs.digest)?);
        merged.map(|text| Ok(Content { digest: self.keep(&text)?, bytes: text.len() as u64 })).transpose()
    }
}

/// Gives `base` with the edits of both sides, unless they overlap or one of the three is not text.
pub fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let is_text = |bytes: &[u8]| !bytes.contains(&0) && bytes.split(|&byte| byte == b'\n').count() <= MOST_LINES;
    [base, ours, theirs].into_iter().all(is_text).then(|| diffy::merge_bytes(base, ours, theirs).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_and_other_encodings_stay_as_they_are() {
        let merged = merge(b"a\r\nb\xff\r\nc\nd", b"A\xfe\r\nb\xff\r\nc\nd", b"a\r\nb\xff\r\nc\nD");
        assert_eq!(merged.unwrap(), b"A\xfe\r\nb\xff\r\nc\nD");
    }

    #[test]
    fn overlapping_edits_are_not_merged() {
        assert_eq!(merge(b"a\nb\n", b"a\nB\n", b"a\nC\n"), None);
        assert_eq!(merge(b"a\nb\n", b"a\nb", b"a\nb\nc\n"), None);
    }

    #[test]
    fn binary_is_never_merged() {
        assert_eq!(merge(b"a\n\0\nc\n", b"A\n\0\nc\n", b"a\n\0\nC\n"), None);
    }
}
