#[derive(Debug, Clone, Copy)]
#[repr(i128)]
pub enum Wide {
    Low = -1,
    High = i128::MAX,
}

pub fn describe(words: &[&str], wide: Option<Wide>) -> String {
    let longest = words.iter().map(|word| word.len()).max();
    format!("{longest:?} {wide:?}")
}
