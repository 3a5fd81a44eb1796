//! The classes that constrain a type variable.

use super::table::Head;

/// A set of classes, closed under implication. The empty set is `Any`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Classes(u8);

impl Classes {
    pub const ANY: Self = Self(0);
    /// Anything but a tuple.
    pub const ARRAY: Self = Self(1);
    pub const MATCH: Self = Self(2);
    pub const EQ: Self = Self(4).with(Self::MATCH).with(Self::ARRAY);
    pub const ORD: Self = Self(8).with(Self::EQ);
    pub const TRUTHY: Self = Self(16).with(Self::EQ);
    pub const NUM: Self = Self(32).with(Self::ORD);

    /// In the order in which they are printed; each comes before those that it implies.
    const NAMED: [(&str, Self); 5] =
        [("Num", Self::NUM), ("Truthy", Self::TRUTHY), ("Ord", Self::ORD), ("Eq", Self::EQ), ("Match", Self::MATCH)];

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn implies(self, other: Self) -> bool {
        self.with(other) == self
    }

    pub(super) fn from_name(name: &str) -> Option<Self> {
        Self::NAMED.into_iter().chain([("Any", Self::ANY)]).find(|(known, _)| *known == name).map(|(_, class)| class)
    }

    /// Without those that another implies. The array class has no name.
    pub(super) fn names(self) -> Vec<&'static str> {
        let mut names = if self == Self::ANY { vec!["Any"] } else { Vec::new() };
        let mut named = Self::ANY;
        for (name, class) in Self::NAMED {
            if self.implies(class) && !named.implies(class) {
                names.push(name);
                named = named.with(class);
            }
        }
        names
    }

    /// Whether a type with this head can belong to every class of the set.
    pub(super) fn admits(self, head: Head) -> bool {
        let widest = match head {
            Head::Int => Self::NUM.with(Self::TRUTHY),
            Head::Float => Self::NUM,
            Head::Bool => Self::TRUTHY,
            Head::Char => Self::ORD,
            Head::Opaque(_) | Head::Box => Self::EQ,
            Head::Tuple => Self::MATCH,
            Head::Unit | Head::Function | Head::Outcome => Self::ARRAY,
        };
        widest.implies(self)
    }

    /// What the set asks of a box's content or a tuple's parts.
    pub(super) fn of_parts(self) -> Self {
        [Self::EQ, Self::MATCH].into_iter().find(|&class| self.implies(class)).unwrap_or(Self::ANY)
    }

    /// The type that an undecided variable with these classes becomes.
    pub(super) fn default_type(self) -> Option<Head> {
        let is_numeric = self.implies(Self::NUM) || self.implies(Self::TRUTHY);
        [Head::Bool, Head::Int].into_iter().find(|&head| is_numeric && self.admits(head))
    }
}
