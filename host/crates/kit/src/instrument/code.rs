//! Adds to a function the instructions that count its branches and store the operands of its comparisons.

use anyhow::Result;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{Function, InstructionSink, MemArg, ValType};
use wasmparser::{FunctionBody, Operator};

use super::trace_map::{OPERANDS_SIZE, TraceMap};

/// Each function gains two spare locals of each of these types, in this order.
const SPARE_TYPES: [ValType; 4] = [ValType::I32, ValType::I64, ValType::F32, ValType::F64];

pub struct Rewriter<'a> {
    pub map: &'a mut TraceMap,
    pub module: &'a [u8],
    pub code_start: usize,
    /// The index of the trace's memory.
    pub memory: u32,
}

/// The operands of an instruction that are worth storing.
#[derive(Clone, Copy)]
enum Operands {
    /// It compares two values.
    Pair(ValType),
    /// What matters is whether the topmost value is zero.
    AgainstZero(ValType),
}

impl Rewriter<'_> {
    /// Without `counts_branches`, the trace only shows that the function ran.
    pub fn rewrite(
        &mut self,
        index: u32,
        parameters: u32,
        body: &FunctionBody,
        counts_branches: bool,
    ) -> Result<Function> {
        let (mut locals, mut spare) = (Vec::new(), parameters);
        for group in body.get_locals_reader()? {
            let (count, kind) = group?;
            locals.push((count, RoundtripReencoder.val_type(kind)?));
            spare += count;
        }
        locals.extend(SPARE_TYPES.map(|kind| (2, kind)));
        let mut function = Function::new(locals);

        let counter = self.mark_block(&mut function.instructions(), body.range().start - self.code_start);
        self.map.functions.push((index, counter));
        let reader = body.get_operators_reader()?;
        if !counts_branches {
            function.raw(self.module[reader.original_position()..body.range().end].iter().copied());
            return Ok(function);
        }
        let operators: Vec<(Operator, usize)> = reader.into_iter_with_offsets().collect::<Result<_, _>>()?;
        let mut previous = None;
        for (position, (operator, start)) in operators.iter().enumerate() {
            let next = operators.get(position + 1);
            let end = next.map_or(body.range().end, |(_, start)| *start);
            let (offset, following) = (start - self.code_start, end - self.code_start);

            if let Some(operands) = operands(operator) {
                self.store_operands(&mut function.instructions(), operands, spare);
            }
            if takes_a_condition(operator) {
                let if_false = self.count_condition(&mut function.instructions(), offset, spare);
                match operator {
                    Operator::If { .. } => self.map.blocks.push((following, if_false + 1)),
                    Operator::BrIf { .. } => self.map.blocks.push((following, if_false)),
                    _ => {}
                }
            }
            function.raw(self.module[*start..end].iter().copied());
            match (operator, next) {
                // No new block starts after the function's own end, or between two ends.
                (_, None) | (Operator::End, Some((Operator::End, _))) => {}
                (Operator::End | Operator::Else, _) => _ = self.mark_block(&mut function.instructions(), following),
                // A compiler joins cheap conditions without branching, and each is a step towards the branch.
                (_, Some((next, _))) if gives_a_condition(operator, previous) && !takes_a_condition(next) => {
                    self.count_condition(&mut function.instructions(), offset, spare);
                }
                _ => {}
            }
            previous = Some(operator);
        }
        Ok(function)
    }

    /// Adds a counter that shows that the block at `offset` ran.
    fn mark_block(&mut self, code: &mut InstructionSink, offset: usize) -> usize {
        let counter = self.map.offsets.len();
        self.map.offsets.push(offset);
        self.map.blocks.push((offset, counter));
        code.i32_const(0).i32_const(1).i32_store8(self.counter(counter));
        counter
    }

    /// Counts the topmost value as false or true, up to 255, and leaves it in place.
    fn count_condition(&mut self, code: &mut InstructionSink, offset: usize, spare: u32) -> usize {
        let if_false = self.map.offsets.len();
        self.map.offsets.extend([offset; 2]);
        self.map.conditions.push(if_false);
        let (counters, scratch) = (self.counter(if_false), spare + 1);
        code.local_tee(spare).local_get(spare).i32_const(0).i32_ne().local_tee(scratch);
        code.local_get(scratch).i32_load8_u(counters).local_tee(scratch);
        code.local_get(scratch).i32_const(u8::MAX.into()).i32_ne().i32_add().i32_store8(counters);
        if_false
    }

    /// Stores the operands over those of the last time, and leaves them in place.
    fn store_operands(&mut self, code: &mut InstructionSink, operands: Operands, spare: u32) {
        let slot = self.map.operands_at.start as usize + self.map.comparisons.len() * OPERANDS_SIZE;
        self.map.comparisons.push(self.map.offsets.len());
        let (Operands::Pair(kind) | Operands::AgainstZero(kind)) = operands;
        let left = spare + 2 * SPARE_TYPES.iter().take_while(|&&spare| spare != kind).count() as u32;
        if let Operands::Pair(_) = operands {
            let right = left + 1;
            code.local_set(right).local_tee(left).local_get(right);
            self.store_as_i64(code, right, kind, slot + OPERANDS_SIZE / 2);
        } else {
            code.local_tee(left);
        }
        self.store_as_i64(code, left, kind, slot);
    }

    fn store_as_i64(&self, code: &mut InstructionSink, local: u32, kind: ValType, address: usize) {
        code.i32_const(0).local_get(local);
        match kind {
            ValType::I32 => _ = code.i64_extend_i32_s(),
            ValType::F32 => _ = code.i64_trunc_sat_f32_s(),
            ValType::F64 => _ = code.i64_trunc_sat_f64_s(),
            _ => {}
        }
        code.i64_store(self.address(address));
    }

    fn counter(&self, counter: usize) -> MemArg {
        self.address(self.map.counters_at.start as usize + counter)
    }

    fn address(&self, address: usize) -> MemArg {
        MemArg { offset: address as u64, align: 0, memory_index: self.memory }
    }
}

fn takes_a_condition(operator: &Operator) -> bool {
    matches!(operator, Operator::BrIf { .. } | Operator::If { .. } | Operator::Select | Operator::TypedSelect { .. })
}

fn gives_a_condition(operator: &Operator, previous: Option<&Operator>) -> bool {
    match operator {
        // With a constant, it only picks bits.
        Operator::I32And | Operator::I32Or => !matches!(previous, Some(Operator::I32Const { .. })),
        // With a constant, it is a test for equality.
        Operator::I32Xor => matches!(previous, Some(Operator::I32Const { value }) if !matches!(value, -1 | 1)),
        _ => comparison(operator).is_some(),
    }
}

fn operands(operator: &Operator) -> Option<Operands> {
    use Operator::*;
    match operator {
        // A compiler compares short texts with these.
        I32Xor => Some(Operands::Pair(ValType::I32)),
        I64Xor => Some(Operands::Pair(ValType::I64)),
        I32DivS | I32DivU | I32RemS | I32RemU | BrTable { .. } => Some(Operands::AgainstZero(ValType::I32)),
        I64DivS | I64DivU | I64RemS | I64RemU => Some(Operands::AgainstZero(ValType::I64)),
        _ => comparison(operator),
    }
}

fn comparison(operator: &Operator) -> Option<Operands> {
    use Operator::*;
    Some(match operator {
        I32Eqz => Operands::AgainstZero(ValType::I32),
        I64Eqz => Operands::AgainstZero(ValType::I64),
        I32Eq | I32Ne | I32LtS | I32LtU | I32GtS | I32GtU | I32LeS | I32LeU | I32GeS | I32GeU => {
            Operands::Pair(ValType::I32)
        }
        I64Eq | I64Ne | I64LtS | I64LtU | I64GtS | I64GtU | I64LeS | I64LeU | I64GeS | I64GeU => {
            Operands::Pair(ValType::I64)
        }
        F32Eq | F32Ne | F32Lt | F32Gt | F32Le | F32Ge => Operands::Pair(ValType::F32),
        F64Eq | F64Ne | F64Lt | F64Gt | F64Le | F64Ge => Operands::Pair(ValType::F64),
        _ => return None,
    })
}
