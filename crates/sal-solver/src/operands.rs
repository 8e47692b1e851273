//! What every translation of our terms must agree on.

use sal_ir::{Op, Sort, SortKind, Term, Terms, VarId, VarKind};

const MOST_VALUES_OF_VARIABLE: u64 = 12;

/// The number of values of an integer variable whose bounds hold without being asserted.
pub(crate) fn few_values(terms: &Terms, var: VarId) -> Option<u64> {
    let info = terms.info(var);
    let is_free_integer = info.sort == Sort::INT && info.kind != VarKind::Bound;
    terms.domain_size(var).filter(|size| is_free_integer && (1..=MOST_VALUES_OF_VARIABLE).contains(size))
}

/// The step that tells apart the copies of `var`: a rigid or bound variable has only one.
pub(crate) fn own_step(terms: &Terms, var: VarId, step: u32) -> u32 {
    if matches!(terms.info(var).kind, VarKind::Rigid | VarKind::Bound) { 0 } else { step }
}

/// The sort that each operand of `term` must have.
pub(crate) fn operand_sorts(terms: &Terms, term: Term) -> Vec<Sort> {
    let node = terms.node(term);
    let own: Vec<Sort> = node.args.iter().map(|&arg| terms.sort(arg)).collect();
    let all = |sort: Sort| vec![sort; own.len()];
    let array = if node.op == Op::Select { own[0] } else { node.sort };
    match (&node.op, terms.sort_kind(array)) {
        (Op::Eq | Op::Le | Op::Lt, _) if own.contains(&Sort::REAL) => all(Sort::REAL),
        (Op::Add | Op::Mul | Op::Div | Op::Elementary(_), _) => all(node.sort),
        (Op::Ite, _) => vec![Sort::BOOL, node.sort, node.sort],
        (Op::Select | Op::Store, &SortKind::Array { index, element }) => vec![array, index, element],
        (Op::ConstArray | Op::Lambda(_), &SortKind::Array { element, .. }) => vec![element],
        (&Op::Construct(index), SortKind::Datatype { constructors, .. }) => {
            constructors[index as usize].fields.iter().map(|(_, sort)| sort.unwrap_or(node.sort)).collect()
        }
        (Op::Call, _) => [vec![own[0]], terms.index_sorts(own[0])].concat(),
        (Op::Function, _) => [&own[..own.len() - 1], &[terms.element_sort(node.sort)]].concat(),
        _ => own,
    }
}
