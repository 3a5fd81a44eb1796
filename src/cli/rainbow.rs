//! Highlighting in which each depth of brackets has its own colour.

use crate::syntax::notation::Class;

pub(super) fn paint<'t>(runs: impl IntoIterator<Item = (Class, &'t str)>) -> String {
    let (mut painted, mut depth) = (String::new(), 0_usize);
    let colored = |bracket: char, depth: usize| format!("\x1b[{}m{bracket}\x1b[0m", 31 + depth % 6);
    for (class, text) in runs {
        if class != Class::Punctuation {
            painted += &class.paint(text);
            continue;
        }
        painted.extend(text.chars().map(|mark| match mark {
            '(' | '[' | '{' => {
                depth += 1;
                colored(mark, depth - 1)
            }
            ')' | ']' | '}' => {
                depth = depth.saturating_sub(1);
                colored(mark, depth)
            }
            _ => class.paint(&mark.to_string()),
        }));
    }
    painted
}
