//! Our enums as the numbers of the proto files, which list the same names in the same order.

use strum::VariantArray;

use crate::agents::AgentKind;
use crate::env::{Actions, Autoreset, Error, ObservationKind};
use crate::script::{Lines, Notation};

/// An enum whose values are numbered from 1 on the wire, where 0 means unset.
pub(super) trait WireEnum: VariantArray + Copy + PartialEq {
    /// The field that holds it, for messages.
    const FIELD: &str;

    fn number(self) -> i32 {
        1 + Self::VARIANTS.iter().take_while(|&&value| value != self).count() as i32
    }

    fn from_number(number: i32) -> Result<Option<Self>, Error> {
        let (field, last) = (Self::FIELD, Self::VARIANTS.len());
        match usize::try_from(number) {
            Ok(0) => Ok(None),
            Ok(number) if number <= last => Ok(Some(Self::VARIANTS[number - 1])),
            _ => Err(Error::Invalid(format!(
                "{field} must be one of its enum's values, 0 to {last}, not {number}"
            ))),
        }
    }
}

macro_rules! wire_enums {
    ($($ours:ty: $theirs:literal in $field:literal,)*) => {
        $(impl WireEnum for $ours {
            const FIELD: &str = $field;
        })*

        #[test]
        fn each_enum_has_the_names_and_the_numbers_of_its_proto() {
            let protos = prost_reflect::DescriptorPool::decode(super::proto::DESCRIPTORS).unwrap();
            $(
                let theirs = protos.get_enum_by_name(concat!("dummy_snake.v1.", $theirs)).unwrap();
                let theirs = theirs.values().filter(|value| value.number() > 0);
                let theirs = theirs.map(|value| (value.name().replace('_', ""), value.number()));
                let ours = <$ours>::VARIANTS.iter().map(|value| {
                    (format!("{}{value:?}", $theirs).to_uppercase(), value.number())
                });
                assert_eq!(Vec::from_iter(ours), Vec::from_iter(theirs));
            )*
        }
    };
}

wire_enums! {
    Actions: "Actions" in "actions",
    AgentKind: "Agent" in "agent",
    Autoreset: "Autoreset" in "autoreset",
    Lines: "Lines" in "lines",
    Notation: "Notation" in "moves",
    ObservationKind: "Observation" in "observation",
}
