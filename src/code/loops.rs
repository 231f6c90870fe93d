//! Numbering a loop's variables in its body, and finding the parts that do not depend on them.

use smallvec::SmallVec;

use super::op::{Children, Kind, Op};

/// What a reference has to do with a loop.
#[derive(PartialEq)]
pub(super) enum Dependence {
    None,
    Variable {
        is_key: bool,
    },
    /// It may differ from round to round, and is still looked up by name.
    #[cfg(feature = "terraform")]
    ByName,
}

/// Tells a reference's dependence from its first name.
pub(super) type Judge<'a> = &'a dyn Fn(&str) -> Dependence;

pub(super) struct Binder<'a> {
    ops: &'a mut Vec<Op>,
    text: &'a str,
    judge: Judge<'a>,
    slots: u32,
}

impl<'a> Binder<'a> {
    /// Binds the operations at the positions `body`, and gives the number of shared parts.
    ///
    /// A loop that is a whole part of the body runs in each round even so. The two then only
    /// multiply, which the step limit is there to stop.
    pub fn bind(
        ops: &'a mut Vec<Op>,
        text: &'a str,
        body: impl Iterator<Item = usize>,
        judge: Judge<'a>,
    ) -> u32 {
        let mut binder = Self { ops, text, judge, slots: 0 };
        for at in body {
            if binder.visit(at, 0) == 0 && !matches!(binder.ops[at].kind, Kind::For(_)) {
                binder.share(at, 0);
            }
        }
        binder.slots
    }

    /// How many loops out the variables lie that the operation `at` reads; zero for none. There are
    /// `inner` loops between it and the one being bound.
    fn visit(&mut self, at: usize, inner: u16) -> u16 {
        let (mut reach, children) = (self.own_reach(at, inner), self.ops[at].children().range());
        let body_start = match self.ops[at].kind {
            Kind::Folded { .. } => return 0,
            Kind::For(head) => children.start + head.name_count() + 1,
            _ => children.end,
        };
        let mut invariant = SmallVec::<[u32; 8]>::new();
        for child in children.clone() {
            let levels = u16::from(child >= body_start);
            match self.visit(child, inner + levels) {
                0 => invariant.push(child as u32),
                further => reach = reach.max(further - levels),
            }
        }
        if reach > 0 {
            let leading =
                invariant.iter().zip(children).take_while(|(a, b)| **a as usize == *b).count();
            for child in invariant.into_iter().map(|child| child as usize) {
                self.share(child, inner + u16::from(child >= body_start));
            }
            self.share_start(at, leading, inner);
        }
        reach
    }

    #[inline(never)]
    fn own_reach(&mut self, at: usize, inner: u16) -> u16 {
        let steps = match self.ops[at].kind {
            Kind::Reference(steps) => steps,
            Kind::Variable { up, .. } => return up + 1,
            _ => return 0,
        };
        let dependence = self.dependence_of(steps);
        if let Dependence::Variable { is_key } = dependence {
            self.ops[at].kind = Kind::Variable { steps, up: inner, is_key };
        }
        if dependence == Dependence::None { 0 } else { inner + 1 }
    }

    fn dependence_of(&self, steps: Children) -> Dependence {
        match self.ops[steps.range().start].kind {
            Kind::Name { text, .. } => (self.judge)(text.of(self.text)),
            _ => Dependence::None,
        }
    }

    /// Has the loop keep the value of the operation `at`, unless reading it again is as quick.
    #[inline(never)]
    fn share(&mut self, at: usize, up: u16) {
        let part = match self.ops[at].kind {
            Kind::Index { key, .. } => return self.share(key.range().start, up),
            Kind::Reference(steps) if !self.ops[steps.range()].iter().any(Op::is_splat) => {
                return steps.range().for_each(|step| self.share(step, up));
            }
            Kind::Shared { part, .. } => part,
            Kind::Folded { .. } => return,
            _ if self.ops[at].children().count == 0 => return,
            _ => self.push([self.ops[at].clone()]),
        };
        self.ops[at].kind = Kind::Shared { part, slot: self.slots, up };
        self.slots += 1;
    }

    /// In `a.*.id[i]`, the index is not within reach of the splat, so all before it can be shared.
    /// The first `invariant` steps read no variable.
    #[inline(never)]
    fn share_start(&mut self, at: usize, invariant: usize, up: u16) {
        let (Kind::Reference(steps), span) = (&self.ops[at].kind, self.ops[at].span) else {
            return;
        };
        let (steps, all) = (*steps, &self.ops[steps.range()]);
        let splat = all.iter().position(Op::is_splat).filter(|at| all[*at].is_dotted());
        let end = splat
            .and_then(|splat| Some(splat + all[splat..].iter().position(|it| !it.is_dotted())?));
        let Some(end) =
            end.filter(|end| *end <= invariant && self.dependence_of(steps) == Dependence::None)
        else {
            return;
        };
        let start = Op::new(
            Kind::Reference(Children { count: end as u32, ..steps }),
            span.to(all[end - 1].span),
        );
        let parts =
            self.push(Vec::from_iter([start].into_iter().chain(all[end..].iter().cloned())));
        self.ops[at].kind = Kind::Access { parts, is_split: true };
        self.share(parts.range().start, up);
    }

    fn push(&mut self, ops: impl IntoIterator<Item = Op>) -> Children {
        let first = self.ops.len() as u32;
        self.ops.extend(ops);
        Children { first, count: self.ops.len() as u32 - first }
    }
}
