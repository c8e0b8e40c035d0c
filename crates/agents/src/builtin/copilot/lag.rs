//! Either the screen or the transcript may be behind the other, and a dialog then fits the wrong request or none.

/// One may be this far behind the other.
pub const LAG_MS: u64 = 1000;

#[derive(Default)]
pub struct Lag {
    last: Option<Paired>,
    /// Since when the dialog has had no request.
    unfit_since: Option<u64>,
}

/// The last request that was taken for a dialog's.
struct Paired {
    number: u64,
    text: String,
    seen_ms: u64,
    closed_ms: Option<u64>,
    /// Its dialog has been on the screen ever since.
    is_unbroken: bool,
    /// sayso has begun to answer it.
    is_keyed: bool,
}

/// An approval's dialog on the screen.
pub struct Sight<'a> {
    pub text: &'a str,
    /// The number of the open request that it fits.
    pub request: Option<u64>,
    /// A key at the desk may have answered that request, though the transcript does not say so yet.
    pub may_be_answered: bool,
}

/// Why a dialog takes no answer for the moment.
#[derive(Debug, PartialEq)]
pub enum Doubt {
    /// It is not known to be that of an open request.
    Unpaired,
    /// It has a card, and the desk may have answered that.
    DeskKey,
}

impl Lag {
    pub fn note_answer(&mut self) {
        self.last.iter_mut().for_each(|last| last.is_keyed = true);
    }

    /// `is_closed` says whether the transcript has the end of a request.
    pub fn doubt(&mut self, now: u64, sight: Option<Sight>, is_closed: impl Fn(u64) -> bool) -> Option<Doubt> {
        let is_recent = |at: u64| now < at + LAG_MS;
        if let Some(last) = &mut self.last {
            last.is_unbroken &= sight.as_ref().is_some_and(|it| it.request == Some(last.number));
            last.closed_ms = last.closed_ms.or(is_closed(last.number).then_some(now));
        }
        let unfit_since = self.unfit_since.take();
        let Sight { text, request, may_be_answered } = sight?;
        let Some(number) = request else {
            return is_recent(*self.unfit_since.insert(unfit_since.unwrap_or(now))).then_some(Doubt::Unpaired);
        };
        let is_still_drawn =
            self.last.as_ref().is_some_and(|it| it.closed_ms.is_some_and(is_recent) && it.text == text);
        let same = self.last.as_ref().filter(|it| it.number == number);
        let (is_unbroken, is_keyed) = same.map_or((false, false), |it| (it.is_unbroken, it.is_keyed));
        let may_be_next = is_keyed && same.is_some_and(|it| is_recent(it.seen_ms));
        if is_still_drawn || !is_unbroken && (may_be_next || may_be_answered) {
            return Some(Doubt::Unpaired);
        }
        self.last =
            Some(Paired { number, text: text.into(), seen_ms: now, closed_ms: None, is_unbroken: true, is_keyed });
        may_be_answered.then_some(Doubt::DeskKey)
    }
}

#[cfg(test)]
mod tests {
    use super::{Doubt::*, *};

    /// The transcript has closed every request before the one that fits.
    fn see(lag: &mut Lag, now: u64, text: &str, request: u64, may_be_answered: bool) -> Option<Doubt> {
        lag.doubt(now, Some(Sight { text, request: Some(request), may_be_answered }), |number| number < request)
    }

    #[test]
    fn the_next_edits_dialog_is_not_taken_for_that_of_a_request_just_answered() {
        for is_at_desk in [true, false] {
            let mut lag = Lag::default();
            assert_eq!(see(&mut lag, 0, "first", 1, false), None);
            match is_at_desk {
                true => assert_eq!(see(&mut lag, 10, "first", 1, true), Some(DeskKey)),
                false => lag.note_answer(),
            }
            assert_eq!(lag.doubt(100, None, |_| false), None);
            assert_eq!(see(&mut lag, 500, "second", 1, is_at_desk), Some(Unpaired));
            assert_eq!(see(&mut lag, 600, "second", 2, false), None);
        }
    }

    #[test]
    fn an_answered_dialog_that_is_still_drawn_is_not_taken_for_the_next_requests() {
        let mut lag = Lag::default();
        let doubts =
            [(0, 1), (10, 2), (10 + LAG_MS, 2)].map(|(now, request)| see(&mut lag, now, "same", request, false));
        assert_eq!(doubts, [None, Some(Unpaired), None]);
    }

    #[test]
    fn a_dialog_with_no_request_is_given_time_to_get_one() {
        let (mut lag, unfit) = (Lag::default(), || Some(Sight { text: "a", request: None, may_be_answered: false }));
        assert_eq!([0, LAG_MS].map(|now| lag.doubt(now, unfit(), |_| false)), [Some(Unpaired), None]);
    }
}
