package mandat_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	. "mandat.invalid/go"
)

const registerRule = `
[[rules]]
name = "supplier-in-register"
actions = ["buy"]
effect = "deny"
unless.attributes.supplier_status = { equals = "active" }
`

func TestASupplierThatHasLeftTheRegisterIsDenied(t *testing.T) {
	s, status := onMemory(t).withPolicy(registerRule), "active"
	buy := s.guard(buying{StateTimeout: time.Hour, State: func(context.Context, order) (BusinessState, error) {
		return BusinessState{Attributes: values{"supplier_status": status}, Version: "register-" + status}, nil
	}})
	must(buy(s.ctx, ten))
	status = "removed"
	err := errorOf(buy(s.ctx, ten))
	denied(t, err, "POLICY_DENIED")
	decision := as[*Denied](t, err).Decision
	equal(t, fmt.Sprintln(decision.StateVersion, decision.Principal, decision.Risk), "register-removed team write\n")
	equal(t, decision.PolicyDigest, must(s.ledger.ActivePolicy(background)).Base.Digest)
	equal(t, must(s.ledger.Explain(background, decision.ID)).Call.State.Attributes["supplier_status"], "removed")
}

func (s scene) hangingState() buying {
	return buying{StateTimeout: time.Millisecond, State: func(context.Context, order) (BusinessState, error) {
		s.hang()
		return BusinessState{Version: "late"}, nil
	}}
}

func TestALookUpThatHangsIsDeniedOrReviewedAsPolicySays(t *testing.T) {
	s := onMemory(t)
	issue := denied(t, errorOf(s.guard(s.hangingState())(s.ctx, ten)), "STATE_UNKNOWN")
	equal(t, strings.Contains(issue.Message, "timeout"), true)

	approver := must(GenerateKey())
	s.withPolicy(fmt.Sprintf("risk.write.on_unknown_state = {approvers = [%q], required = 1}", approver.Public()) + registerRule)
	buy := s.guard(s.hangingState())
	digest := as[*ApprovalRequired](t, errorOf(buy(s.ctx, ten))).Decision.InputDigest
	must(s.ledger.Approve(background, approver, digest, time.Minute))
	equal(t, must(buy(s.ctx, ten)), "bought")
}

func TestALookUpOfStateThatGivesNoneHasFailed(t *testing.T) {
	s := onMemory(t)
	for how, lookUp := range map[string]func(context.Context, order) (BusinessState, error){
		"(*errors.errorString)": func(context.Context, order) (BusinessState, error) { return BusinessState{Version: "1"}, errTool },
		"(panic)":               func(context.Context, order) (BusinessState, error) { panic(errTool) },
		"(no state)":            func(context.Context, order) (BusinessState, error) { return BusinessState{}, nil },
	} {
		err := errorOf(s.guard(buying{Run: s.mustNotRun, State: lookUp, StateTimeout: time.Hour})(s.ctx, ten))
		equal(t, strings.HasSuffix(denied(t, err, "STATE_UNKNOWN").Message, how), true)
		equal(t, errors.Is(err, errTool), how != "(no state)")
	}
}

func TestALookUpOfFactsIsGivenUpOnWhenTheContextEnds(t *testing.T) {
	s := onMemory(t)
	ctx, cancel := context.WithCancel(s.ctx)
	lookUp := func(context.Context, order) (Facts, error) { cancel(); s.hang(); return nil, nil }
	equal(t, errorOf(s.guard(buying{Run: s.mustNotRun, Facts: lookUp})(ctx, ten)), context.Canceled)
}

func TestNothingIsLookedUpWithoutAMandate(t *testing.T) {
	s := onMemory(t)
	buy := s.guard(buying{
		Facts: func(context.Context, order) (Facts, error) { t.Error("facts were looked up"); return nil, nil },
		State: func(context.Context, order) (BusinessState, error) {
			t.Error("state was looked up")
			return BusinessState{}, nil
		},
	})
	denied(t, errorOf(buy(background, ten)), "MANDATE_MISSING")
}

func TestAGateOfYourOwnSendsAttributesAndWhatItHandles(t *testing.T) {
	s := obliged(t, "{type = 'log', levelName = 3}").withNewRoot(Attributes(Matchers{"product": Equals(ten.SKU)}))
	attributes := must(must(NewMapping(Templates{"attributes": values{"product": "{sku}"}})).Attributes(ten))
	authorize := func(handles ...string) (Decision, error) {
		return s.ledger.Authorize(background, Call{
			Chain: s.root.Chain(), Proof: must(s.root.Prove(Intent{Action: "buy", Args: ten})), Action: "buy", Args: ten,
			Facts: Facts{"amount": None}, State: BusinessState{Attributes: attributes}, Handles: handles,
		})
	}
	denied(t, errorOf(authorize()), "OBLIGATION_UNSUPPORTED")
	equal(t, fmt.Sprint(must(authorize("log")).Obligations), "[map[levelName:3 type:log]]")
}
