use std::cmp::Ordering;

use sal_ir::{Rational, Terms, Value};

fn root(coefficients: &[i64], low: i64, high: i64) -> Option<Value> {
    Value::root(&coefficients.iter().map(|&it| Rational::from(it)).collect::<Vec<_>>(), low.into(), high.into())
}

#[test]
fn roots_add_multiply_and_compare_exactly() {
    let [two, three, six] = [2, 3, 6].map(|square| root(&[-square, 0, 1], 0, 3).unwrap());
    assert_eq!(two.times(&two), Some(Value::int(2)));
    assert_eq!(two.times(&three).unwrap().compare(&six), Some(Ordering::Equal));
    assert_eq!(two.plus(&three).unwrap().compare(&Value::int(3)), Some(Ordering::Greater));
    assert_eq!(two.plus(&root(&[-2, 0, 1], -2, 0).unwrap()), Some(Value::int(0)));
}

#[test]
fn a_root_must_be_alone_between_its_bounds_and_may_be_rational() {
    assert_eq!(root(&[-2, 0, 1], -2, 2), None);
    assert_eq!(root(&[-4, 0, 1], 1, 5), Some(Value::int(2)));
}

#[test]
fn roots_are_shown_exactly() {
    let show = |value: Option<Value>| Terms::new().show_value(&value.unwrap());
    assert_eq!(show(root(&[-2, 0, 1], -2, 0)), "-sqrt(2)");
    assert_eq!(show(root(&[-2, 0, 0, 1], 0, 2)), "root(x^3 - 2, 1259/1000, 63/50)");
}
