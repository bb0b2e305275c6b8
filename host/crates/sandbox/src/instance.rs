//! A started component of either kind, with its own fuel and memory.

use std::ops::Range;

use wasmtime::Store;
use wasmtime::component::{self, InstancePre, TypedFunc};
use whichgpu_core::limits;

use crate::allowance::Allowance;
use crate::crash::Crash;
use crate::world::World;

/// What the kit adds to a plugin that it instruments: `func(start: u32, length: u32) -> list<u8>`.
pub const TRACE_EXPORT: &str = "whichgpu-trace";

pub struct State<Data> {
    allowance: Allowance,
    pub data: Data,
}

type TraceReader = TypedFunc<(u32, u32), (Vec<u8>,)>;

pub struct Instance<Data: 'static> {
    store: Store<State<Data>>,
    component: component::Instance,
    trace_reader: Option<TraceReader>,
    world: &'static World,
    /// What each allowance of fuel is multiplied by.
    fuel_factor: u64,
    /// What instantiating took, which each call's allowance is reduced by.
    fuel_for_starting: u64,
    pub fuel_used: u64,
    /// Whether a call has needed more than its plain allowance.
    pub has_overdrawn: bool,
}

impl<Data> Instance<Data> {
    pub fn start<Exports>(
        prepared: &InstancePre<State<Data>>,
        data: Data,
        world: &'static World,
        fuel_factor: u64,
        bind: impl FnOnce(&mut Store<State<Data>>, &component::Instance) -> wasmtime::Result<Exports>,
    ) -> Result<(Self, Exports), Crash> {
        let mut store = Store::new(prepared.engine(), State { allowance: Allowance::default(), data });
        store.limiter(|state| &mut state.allowance);
        // Bounds what the host allocates: a small guest can return one string many times over.
        store.set_hostcall_fuel(world.answer.bytes());
        let fuel = limits::BASE_FUEL * fuel_factor;
        let started = store.set_fuel(fuel).and_then(|()| {
            let component = prepared.instantiate(&mut store)?;
            Ok((component, bind(&mut store, &component)?))
        });
        let (component, exports) = started.map_err(|error| Crash::from_error(&error, &store, fuel, world))?;
        let fuel_used = fuel.saturating_sub(store.get_fuel().unwrap_or(0));
        let instance = Self {
            store,
            component,
            trace_reader: None,
            world,
            fuel_factor,
            fuel_for_starting: fuel_used,
            fuel_used,
            has_overdrawn: false,
        };
        Ok((instance, exports))
    }

    pub fn data(&mut self) -> &mut Data {
        &mut self.store.data_mut().data
    }

    pub fn call<T>(
        &mut self,
        fuel: u64,
        function: impl FnOnce(&mut Store<State<Data>>) -> wasmtime::Result<T>,
    ) -> Result<T, Crash> {
        let granted = fuel.saturating_mul(self.fuel_factor).saturating_sub(self.fuel_for_starting);
        let answer = self.store.set_fuel(granted).and_then(|()| function(&mut self.store));
        let used = granted.saturating_sub(self.store.get_fuel().unwrap_or(0));
        self.fuel_used += used;
        self.has_overdrawn |= used > fuel;
        answer.map_err(|error| Crash::from_error(&error, &self.store, fuel, self.world))
    }

    /// Reads that part of the record that an instrumented plugin keeps of its run.
    pub fn trace(&mut self, part: &Range<u32>) -> Result<Vec<u8>, Crash> {
        let (component, known) = (self.component, self.trace_reader);
        let (reader, (bytes,)) = self.call(limits::BASE_FUEL, |store| {
            let reader = known.map_or_else(|| component.get_typed_func(&mut *store, TRACE_EXPORT), Ok)?;
            Ok((reader, reader.call(store, (part.start, part.end - part.start))?))
        })?;
        self.trace_reader = Some(reader);
        Ok(bytes)
    }
}
