package main

import (
	"context"

	mandat "mandat.invalid/go"
)

func policy(ctx context.Context, ledger *mandat.Ledger, r request) (any, error) {
	switch rollout := (mandat.Rollout{Risk: r.Risk}); r.Do {
	case "test_bundle":
		results, err := mandat.TestBundle(r.Bundle)
		cases := []object{}
		for _, c := range results.Cases {
			cases = append(cases, object{"name": c.Name, "effect": c.Outcome.Effect, "passed": c.Failure == ""})
		}
		return object{"digest": results.Digest, "passed": results.Passed, "cases": cases}, err
	case "sign_bundle":
		signed, err := mandat.SignBundle(r.Bundle, private(r.Key))
		return object{"signed": signed}, err
	case "diff_policy":
		diff, err := ledger.DiffPolicy(ctx, r.Bundle, rollout)
		return object{
			"changes": shownChanges(diff.Changes), "unjudged": shownChanges(diff.Unjudged), "acknowledge": orNull(diff.Acknowledge),
		}, err
	case "activate_policy":
		return shownPolicy(ledger.ActivatePolicy(ctx, r.Bundle, rollout, r.Acknowledge))
	case "roll_back_policy":
		return shownPolicy(ledger.RollBackPolicy(ctx))
	}
	return nil, errOtherRequest
}

func shownChanges(changes []mandat.OutcomeChange) []object {
	shown := []object{}
	for _, c := range changes {
		shown = append(shown, object{"action": c.Action, "before": c.Before.Effect, "after": c.After.Effect, "count": c.Count})
	}
	return shown
}

func shownPolicy(active mandat.ActivePolicy, err error) (any, error) {
	classes := map[mandat.Risk]mandat.Digest{}
	for risk, bundle := range active.Classes {
		classes[risk] = bundle.Digest
	}
	return object{"digest": active.Base.Digest, "classes": classes}, err
}
