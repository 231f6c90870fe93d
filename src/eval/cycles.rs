//! Which vertices of a graph lie on a cycle together.

use std::cell::RefCell;
use std::hash::Hash;

use foldhash::HashMap;

/// The strongly connected components of a graph that is explored only as far as it is asked about.
pub(crate) struct Cycles<V>(RefCell<HashMap<V, Visit>>);

#[derive(Clone, Copy)]
enum Visit {
    /// With its number in the order of the search.
    Open(usize),
    /// With the number of the first vertex of its component.
    Closed(usize),
}

/// A vertex on the path of the search.
struct Step<V> {
    number: usize,
    /// The lowest number of an open vertex that it reaches.
    lowest: usize,
    unexplored: Vec<V>,
}

impl<V> Default for Cycles<V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<V: Copy + Eq + Hash> Cycles<V> {
    /// Whether each of the two leads to the other. `edges` gives where a vertex leads directly.
    pub fn join(&self, a: V, b: V, edges: impl Fn(V) -> Vec<V>) -> bool {
        self.explore(b, edges);
        let visits = self.0.borrow();
        matches!((visits.get(&a), visits.get(&b)), (Some(Visit::Closed(a)), Some(Visit::Closed(b))) if a == b)
    }

    /// Tarjan's search, with a stack of its own, as a chain of references can be of any length.
    fn explore(&self, start: V, edges: impl Fn(V) -> Vec<V>) {
        let mut visits = self.0.borrow_mut();
        let (mut path, mut open) = (Vec::<Step<V>>::new(), Vec::new());
        let mut next = Some(start);
        loop {
            let reached = match next.map(|vertex| (vertex, visits.get(&vertex).copied())) {
                Some((_, Some(Visit::Closed(_)))) => usize::MAX,
                Some((_, Some(Visit::Open(number)))) => number,
                Some((vertex, None)) => {
                    let number = visits.len();
                    visits.insert(vertex, Visit::Open(number));
                    open.push((number, vertex));
                    path.push(Step { number, lowest: number, unexplored: edges(vertex) });
                    number
                }
                None => {
                    let Some(Step { number, lowest, .. }) = path.pop() else { return };
                    while let Some((_, member)) =
                        open.pop_if(|(it, _)| lowest == number && *it >= number)
                    {
                        visits.insert(member, Visit::Closed(number));
                    }
                    lowest
                }
            };
            let Some(step) = path.last_mut() else { return };
            step.lowest = step.lowest.min(reached);
            next = step.unexplored.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_vertices_that_lead_to_each_other_are_joined() {
        let graph: [&[usize]; 6] = [&[1], &[2, 3], &[0], &[4], &[3, 5], &[]];
        let component = [0, 0, 0, 1, 1, 2];
        for first in 0..6 {
            let cycles = Cycles::default();
            for (a, b) in (0..36).map(|pair| (pair / 6, (pair + first) % 6)) {
                let is_joined = cycles.join(a, b, |vertex| graph[vertex].to_vec());
                assert_eq!(is_joined, component[a] == component[b], "{a} {b}");
            }
        }
    }
}
